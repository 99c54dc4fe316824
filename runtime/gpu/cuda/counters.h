/* Decides which launches have their counters measured, and sees that those run alone. */
#ifndef EBS_CUDA_COUNTERS_H
#define EBS_CUDA_COUNTERS_H

#include "runtime/gpu/cuda/libraries.h"

/* Returns false, and tells the user, if CUPTI is too old. The next three need it to succeed. */
bool counters_start(void);

/* Whether a call of the driver's matters here, though it starts no operation. */
bool counters_watch(const char *function);

/* On entering and leaving those calls, and the ones that start operations. */
void counters_on_call(const CUpti_CallbackData *call);

/* Before a context is destroyed. With NULL, it only ends the series. */
void counters_leave(CUcontext context);

/* Records the values that CUPTI still holds. Unless it `must`, it gives way to the program. */
void counters_collect(bool must);

/* Collects, and counts what a launch under way still holds up as lost. */
void counters_end(void);

#endif
