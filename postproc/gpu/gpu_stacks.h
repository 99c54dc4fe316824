/* GPU work as stacks, so that what writes a CPU profile can write this too:
 *
 *     launch path ; [GPU] kernel ; file.cu:12 ; [stall] long_scoreboard
 *
 * A sample does not tell which launch it is from. So a kernel's samples on a device are shared
 * among its paths by their kernel time there, which is an estimate.
 */
#ifndef EBS_GPU_STACKS_H
#define EBS_GPU_STACKS_H

#include "postproc/gpu/gpu_profile.h"
#include "postproc/tree/selection.h"

enum gpu_metric {
    GPU_TIME,           /* as measured; stacks end at the kernel, copy or memset */
    GPU_SAMPLES,        /* only kernels have them */
    GPU_TIME_BY_SAMPLE, /* a kernel's time, spread over its samples */
};

enum gpu_shape {
    GPU_WITH_REASONS,
    GPU_AS_FUNCTIONS, /* a stack ends in the kernel, at a line of it, as a CPU's would */
};

/* Knows "gpu-samples" and "gpu-time". */
bool gpu_metric_named(const char *name, enum gpu_metric *metric);

/* A profile with a thread for each of the devices, numbered after the CPU threads of its rank. It
 * cannot be replayed. */
struct gpu_stacks {
    struct profile profile;
    struct run run;
    struct selection selection;
    bool is_estimate; /* some kernel's samples were shared */
};

/* Adds to gpu->stacks and gpu->names, so only the latest may be used. */
void gpu_stacks_init(struct gpu_stacks *stacks, struct gpu_profile *gpu, enum gpu_metric metric,
                     enum gpu_shape shape);

/* Accepts one that is only zeroed. */
void gpu_stacks_clear(struct gpu_stacks *stacks);

#endif
