/* Makes the stacks that launched GPU work into paths of the program's own frames. */
#ifndef EBS_GPU_LAUNCH_PATHS_H
#define EBS_GPU_LAUNCH_PATHS_H

#include "postproc/gpu/gpu_profile.h"

/* Puts all the traces' stacks into `sites`, renumbers them in their work, and fills gpu->names. */
void launch_paths_resolve(struct gpu_profile *gpu, struct trie *sites);

/* The node in gpu->stacks for one of those stacks, which launched `activity`. */
uint32_t launch_path(struct gpu_profile *gpu, const struct trie *sites, uint32_t stack,
                     const struct activity *activity);

/* Adds a frame that stands for no CPU code, and returns its number. `file` is NULL, or must last.
 */
uint32_t add_gpu_frame(struct names *names, const char *name, const char *file, uint32_t line);

#endif
