/* The thread that fetches CUPTI's data and writes it, as the run goes and at its end. */
#ifndef EBS_CUDA_COLLECTOR_H
#define EBS_CUDA_COLLECTOR_H

#include "runtime/gpu/interface.h"

bool collector_start(void);

/* Has it write all that is pending, and for an exit also end the recording. The caller may be a
 * signal handler that interrupted the driver, so it only waits, and not for ever. */
void collector_suspend(enum ebs_end_cause cause);

#endif
