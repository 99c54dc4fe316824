/* CUPTI's range profiler on one GPU. While it runs, each kernel of its context runs alone and gets
 * a range of values; with a schedule of several passes, it runs again for each. Call these with the
 * gate closed. On failure they tell the user, and the GPU is left alone. */
#ifndef EBS_CUDA_METER_H
#define EBS_CUDA_METER_H

#include "runtime/gpu/cuda/plan.h"

enum { MAX_RANGES = 32 }; /* each adds a millisecond to a change of schedule */

/* Starts for the launch's context and schedule, or returns NULL. With a further schedule the launch
 * becomes a rehearsal if the profiler must be replaced, which stirs the caches. */
struct meter *meter_start(struct measurement *launch);

/* Returns the number of ranges, or -1. It keeps MAX_RANGES, but only one with replay. */
long meter_stop(struct meter *meter);

/* After that, gives a value for each counter of the schedule. */
bool meter_read(struct meter *meter, size_t range, double *values);

const struct plan *meter_plan(const struct meter *meter);

/* Before a context is destroyed, with no meter running. */
void meter_leave(CUcontext context);

#endif
