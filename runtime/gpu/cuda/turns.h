/* Chooses the launches to measure: each kernel's first ones, with the whole schedule; and for each
 * of those, a later one of as many threads with each further schedule. Any thread may call these.
 */
#ifndef EBS_CUDA_TURNS_H
#define EBS_CUDA_TURNS_H

#include "runtime/gpu/cuda/plan.h"

void turns_start(void);

/* For every launch that could be measured. */
struct measurement turn_take(const char *symbol, CUcontext context, uint64_t threads);

/* With the gate closed: makes it a guest if another thread's turn has spoilt its own. */
void turn_confirm(struct measurement *launch);

/* After it ran in a series, on a GPU whose plan has that many schedules; 0 if it did not. */
void turn_finish(struct measurement launch, size_t schedule_count);

/* At the end: tells the user if kernels ran, but none that the filter wants. */
void turns_check_filter(void);

#endif
