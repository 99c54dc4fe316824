/* Describes the GPU's kernels and transfers to the page, with where and why the kernels stalled. */
#ifndef EBS_HTML_KERNELS_H
#define EBS_HTML_KERNELS_H

#include "postproc/gpu/gpu_profile.h"
#include "postproc/html/code.h"

/* Adds "kernels" and "reasons". Where there are more than `limit` kernels, or places in them, it
 * leaves out the slightest kernels, and merges the slightest places of each. */
void describe_kernels(struct code_description *code, struct catalog *catalog,
                      const struct gpu_profile *gpu, size_t limit);

#endif
