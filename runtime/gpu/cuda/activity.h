/* Kernels, copies and memsets, with the times that the GPU measured, on the CPU's clock. */
#ifndef EBS_CUDA_ACTIVITY_H
#define EBS_CUDA_ACTIVITY_H

#include "runtime/gpu/cuda/libraries.h"

CUptiResult activity_start(void);

/* Records the operations that have finished. Returns whether that is all of them. */
bool activity_collect(void);

/* The same, but counts the unfinished ones as lost. */
void activity_finish(void);

/* CUPTI times kernels by adding instructions to them, which counters would count. Those that are
 * already under way keep their records. Most memsets need it on too. */
void activity_time_kernels(bool on);

/* CUPTI's numbers for a launch. */
struct launch_ids {
    uint32_t context, stream, correlation;
};

/* Records a kernel that was launched with that off; as lost, if it starts at 0. It needs the file's
 * lock. */
void activity_add_kernel(struct launch_ids ids, uint32_t device, uint64_t name, uint64_t start_ns,
                         uint64_t end_ns);

#endif
