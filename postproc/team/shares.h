/* Shares a profile's threads among the team. */
#ifndef EBS_SHARES_H
#define EBS_SHARES_H

#include "postproc/tree/profile.h"

/* Calls `run` with the index of each of this member's threads, on all cores, largest first.
 * Progress is counted in windows, which profile_replay() reports by itself. */
void for_own_threads(const struct profile *profile, const char *title,
                     void (*run)(size_t index, unsigned worker, void *data), void *data);

/* The steps of profile_read(). */

/* Probes each file once, and frees the `path` of those that are of no use. Fails unless all members
 * found the same traces. */
void probe_threads(const struct run *run, struct thread *threads, size_t count);

/* Sets each thread's `owner`. */
void share_threads(struct profile *profile);

/* Tells everyone what the owners found. */
void sum_threads(struct profile *profile);

/* Hands all threads to the leader, and dissolves the team. */
void collect_threads(struct profile *profile);

#endif
