/* Lays a thread's events out in time, for viewers that show a stack until the next one starts. */
#ifndef EBS_TIMELINE_H
#define EBS_TIMELINE_H

#include "postproc/tree/profile.h"

/* Kernel time is seen only at ticks, which leaves gaps of about this size between the samples. */
enum { MAX_TICK_GAP_US = 8000 };

enum moment_kind {
    MOMENT_OPEN, /* a thread starts. Each is closed before the next, and stacks lie between. */
    MOMENT_STACK,
    MOMENT_CLOSE,
    MOMENT_ENTER, /* an instance of the timer at its stack. Not all are there, and damage can leave
                   */
    MOMENT_LEAVE, /* one of these without the other. Only timeline_replay_timers() gives them. */
};

struct moment {
    uint64_t epoch_us; /* never less than the one before */
    uint32_t stack;    /* the root, for MOMENT_OPEN and MOMENT_CLOSE */
    enum moment_kind kind;
};

/* Hands over the thread's moments in order, many at a time. A sample's stack starts `lead_us`
 * before it was taken. */
void timeline_replay(const struct profile *profile, const struct thread *thread, uint64_t lead_us,
                     void (*take)(const struct moment *moments, size_t count, void *data),
                     void *data);

/* The same, with the true start and end of each instance of a timer that holds a sample. */
void timeline_replay_timers(const struct profile *profile, const struct thread *thread,
                            uint64_t lead_us,
                            void (*take)(const struct moment *moments, size_t count, void *data),
                            void *data);

#endif
