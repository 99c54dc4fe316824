/* The exact totals of timers and user events, in the run's present metric. */
#ifndef EBS_PROBE_TOTALS_H
#define EBS_PROBE_TOTALS_H

#include "postproc/tree/profile.h"

struct timer_total {
    uint64_t calls, child_calls;
    uint64_t inclusive, exclusive; /* nanoseconds or events */
    uint64_t nested; /* the part of `inclusive` inside another call of the same timer */
};

void timer_total_add(struct timer_total *sum, const struct timer_total *part);

struct event_total {
    uint64_t count;
    double least, most, sum, squares;
};

struct probe_totals {
    bool has_amounts;  /* timers read this metric; otherwise there are only their calls */
    GHashTable *paths; /* from one of the profile's stacks, or its root, to a struct timer_total */
    GTree *events;     /* from a name to a struct event_total */
};

void probe_totals_init(struct probe_totals *totals);
void probe_totals_clear(struct probe_totals *totals);

/* Adds a thread's, reading its file again if its process has any. Threads may do so in parallel. */
void probe_totals_add_thread(struct probe_totals *totals, const struct profile *profile,
                             const struct thread *thread);

/* Adds those of all of the profile's threads. */
void probe_totals_add_all(struct probe_totals *totals, const struct profile *profile);

/* Whether a frame of each stack is a selected timer; NULL without a selection of timers. Fails if a
 * pattern chooses none. */
bool *stacks_within_timers(const struct run *run, const struct trie *stacks,
                           const struct names *names, const struct selection *selection);

#endif
