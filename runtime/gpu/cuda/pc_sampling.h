/* Decides which contexts are sampled: a GPU serves one at a time. Any thread may call these. */
#ifndef EBS_CUDA_PC_SAMPLING_H
#define EBS_CUDA_PC_SAMPLING_H

#include "runtime/gpu/cuda/libraries.h"

void pc_sampling_add(CUcontext context);
void pc_sampling_remove(CUcontext context);

/* Records the samples that CUPTI has ready. */
void pc_sampling_drain(void);

/* While this is set, call the function before each launch, outside the gate. It gives the GPU to
 * the launch's context, or starts afresh there after an overflow. */
extern _Atomic bool pc_sampling_needs_care;
void pc_sampling_before_launch(CUcontext context);

/* Records the last samples of every context. */
void pc_sampling_end(void);

#endif
