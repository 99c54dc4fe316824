/* Numbers what the GPU's records refer to, and puts each in the def file when it first appears. */
#ifndef EBS_CUDA_DEFINITIONS_H
#define EBS_CUDA_DEFINITIONS_H

#include <stdint.h>

/* These need the file's lock. Numbers start at 1; they are 0 if memory ran out. */
uint64_t define_name(const char *name);

/* A function that has samples. Its cubin is saved. */
uint64_t define_function(uint64_t cubin, uint32_t symbol_index, const char *name);

#endif
