/* OpenMP's parallel regions: who opened the one that a thread works in, and whether it waits.
 * The GOMP wrappers and OMPT both tell of them here. All is signal-safe. */
#ifndef EBS_REGIONS_H
#define EBS_REGIONS_H

#include "runtime/process/thread.h"

struct parallel_region;

/* These are for the calling thread, and do nothing if it is not sampled. */

/* `runtime_code` lies in the OpenMP runtime's library, whose frames are left out; it is NULL if
 * that has none of its own. With `tells_of_tasks`, a thread that is said to wait runs no task.
 * May return NULL. Each call needs its regions_close(). */
const struct parallel_region *regions_open(const void *runtime_code, bool tells_of_tasks);
void regions_close(void);

/* The thread starts on its share of the region, which may be NULL. */
void regions_join(const struct parallel_region *region);

/* Returns what it was waiting for before. */
enum ebs_openmp_wait regions_wait(enum ebs_openmp_wait wait);

/* These need the thread's lock, or run on the thread itself. */

/* When the region that it worked in came to an end; 0 if there is none, or it has not. */
uint64_t regions_end_ns(const struct thread *thread);

const struct path *regions_inherited_timers(const struct thread *thread, uint64_t time_ns);

/* The timers that were open when its region was, or NULL. */
static inline const struct path *regions_timers(const struct thread *thread, uint64_t time_ns) {
    return thread->probes.team ? regions_inherited_timers(thread, time_ns) : NULL;
}

/* Puts the stack, as it reads under the region's opener, into `frames`, which has room for any.
 * Returns its depth. `is_blocked` says that the innermost frame is a call that waited. */
size_t regions_splice(const struct thread *thread, struct stack stack, uint64_t time_ns,
                      bool is_blocked, uint64_t *frames);

/* The thread has ended. */
void regions_forget(struct thread *thread);

#endif
