/* Cuts a process's GPU samples down to a window of time. */
#ifndef EBS_GPU_TIME_WINDOW_H
#define EBS_GPU_TIME_WINDOW_H

#include "postproc/gpu/trace.h"

struct kernel_time {
    uint32_t device, name;
    double selected_ns, all_ns;
    double carry; /* of a sample */
};

/* Samples are fetched long after they were taken, so a kernel keeps as much of them as of its time.
 * A function that is no kernel keeps as much as its device. */
void select_gpu_samples(struct gpu_trace *trace, const GArray *kernel_times);

#endif
