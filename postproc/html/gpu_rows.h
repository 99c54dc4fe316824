/* A row for each GPU stream, whose stacks are launch paths that end in a kernel or a transfer. */
#ifndef EBS_HTML_GPU_ROWS_H
#define EBS_HTML_GPU_ROWS_H

#include "postproc/gpu/gpu_profile.h"
#include "postproc/html/rows.h"

/* `gpu` must keep its times. `held` gets what the rows refer to, for g_free() once they are filled.
 */
void add_gpu_rows(GArray *rows, struct stack_set *set, struct gpu_profile *gpu, GPtrArray *held);

/* The catalog's number for one of the GPU's activities. */
uint32_t gpu_function(struct catalog *catalog, const struct activity *activity);

#endif
