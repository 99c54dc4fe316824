/* Lays a thread's events out in time, for viewers that show a stack until the next one starts. */
#ifndef EBS_TIMELINE_H
#define EBS_TIMELINE_H

#include "postproc/tree/call_tree.h"

/* Kernel time is seen only at ticks, which leaves gaps of about this size between the samples. */
enum { MAX_TICK_GAP_US = 8000 };

enum moment_kind {
    MOMENT_OPEN, /* a thread starts. Each is closed before the next, and stacks lie between. */
    MOMENT_STACK,
    MOMENT_CLOSE,
    /* An instance of the timer at its stack, if it is long or holds a sample. Damage can leave one
     * of these without the other. */
    MOMENT_ENTER,
    MOMENT_LEAVE,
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

/* Where the thread is from this moment on. */
static inline uint32_t moment_node(const struct moment *moment, const struct call_tree *tree) {
    uint32_t node = tree->node_of_stack[moment->stack];
    return moment->kind == MOMENT_LEAVE ? tree->nodes[node].parent : node;
}

#endif
