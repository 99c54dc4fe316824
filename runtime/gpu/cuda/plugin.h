/* What all of the CUDA plug-in shares.
 *
 * It runs on the program's threads, in CUPTI's callbacks; on CUPTI's threads; and on its collector.
 * None of that is signal context.
 */
#ifndef EBS_CUDA_PLUGIN_H
#define EBS_CUDA_PLUGIN_H

#include "runtime/gpu/interface.h"

extern const struct gpu_host *host;

/* Tells the user and the report, once for each text. It takes text_add()'s formats. */
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
