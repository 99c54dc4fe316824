/* A run's GPU counters, by kernel, over all of its processes. */
#ifndef EBS_GPU_COUNTERS_H
#define EBS_GPU_COUNTERS_H

#include "postproc/command.h"
#include "postproc/gpu/gpu_profile.h"

struct kernel_metric {
    const struct definition *definition;
    struct spread spread;
    uint64_t stirred;
};

/* A kernel on one model and number of device. */
struct counted_kernel {
    char *device, *name;
    uint64_t launches, measured;
    struct work timed; /* on all devices, in the timed run */
    struct table metrics;
};

/* The selected ones, the longest in `timed` first. That may be `counted` itself. The array owns
 * them, and borrows from `counted`. */
GArray *counted_kernels(const struct gpu_profile *counted, const struct gpu_profile *timed);

/* The highest shares of their peaks, in percent, that memory and arithmetic reach; NAN if unknown.
 */
struct bound {
    double memory, arithmetic;
    uint64_t stirred;    /* the most such values behind any share */
    const char *verdict; /* NULL if the counters do not tell */
};

struct bound kernel_bound(const struct counted_kernel *kernel);

/* Lists the parts of the GPU that those shares cover, or returns NULL. The caller frees it. */
char *bound_units(const struct counted_kernel *kernel);

/* As traces_open(). But if one directory's newest run has counters, and another's is of the same
 * program without them, it returns that undistorted one, and the first in `counted`. */
struct run *traces_open_pair(struct traces *traces, struct run **counted);

#endif
