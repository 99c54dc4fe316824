/* Reads a thread's metrics. All is signal-safe. */
#ifndef EBS_METERS_H
#define EBS_METERS_H

#include "runtime/process/thread.h"

/* On the thread itself. */
void meters_start(struct thread *thread);
void meters_stop(struct thread *thread);

/* A forked child has its parent's descriptors, but not their events. */
void meters_after_fork(void);

/* Fills values[1] to values[metrics.count - 1]; the first is the caller's TIME. Any thread may ask,
 * but of some counters it gets only what the thread itself last saw. */
void meters_read(struct thread *thread, uint64_t *values);

/* The same, at the start of recording: what they counted before is not seen later. */
void meters_begin(struct thread *thread, uint64_t *values);

#endif
