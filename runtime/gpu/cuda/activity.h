/* Kernels, copies and memsets, with the times that the GPU measured, on the CPU's clock. */
#ifndef EBS_CUDA_ACTIVITY_H
#define EBS_CUDA_ACTIVITY_H

#include "runtime/gpu/cuda/libraries.h"

CUptiResult activity_start(void);

/* Records the operations that have finished. Returns whether that is all of them. */
bool activity_collect(void);

/* The same, but counts the unfinished ones as lost. */
void activity_finish(void);

/* CUPTI does not time a launch whose counters are measured. Call the first before it, and the
 * second after it, with the time from its counters, or 0 if there is none. */
void activity_expect_measured(uint32_t correlation);
void activity_time_measured(uint32_t correlation, uint64_t duration_ns);

#endif
