/* The runtime's side of the GPU plug-ins. CUDA's driver loads ours when the program first uses it,
 * so a process that never does pays nothing. */
#ifndef EBS_GPU_HOST_H
#define EBS_GPU_HOST_H

#include "runtime/gpu/interface.h"

/* Names the plug-in to the driver, or tells the user why it cannot. */
void gpu_start(void);

/* As in struct gpu_plugin. They do nothing unless one is attached to this process. */
bool gpu_owns_code(const void *address);
void gpu_suspend(enum ebs_end_cause cause);

#endif
