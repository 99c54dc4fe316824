/* Decides which launches have their counters measured, and sees that those run alone. */
#ifndef EBS_CUDA_COUNTERS_H
#define EBS_CUDA_COUNTERS_H

#include "runtime/gpu/cuda/libraries.h"

/* Returns false, and tells the user, if CUPTI is too old. The rest need it to have succeeded. */
bool counters_start(void);

/* Whether the driver's call starts or ends the capture of a graph. */
bool counters_watch(const char *function);

/* On entering and leaving those calls, and the ones that start operations. */
void counters_on_call(const CUpti_CallbackData *call);

void counters_leave(CUcontext context);

#endif
