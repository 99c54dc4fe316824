/* Keeps a copy of each loaded cubin until it has a sample, and then saves it beside the traces. */
#ifndef EBS_CUDA_CUBINS_H
#define EBS_CUDA_CUBINS_H

#include <stddef.h>
#include <stdint.h>

/* For CUPTI, which names a sample's cubin by the result. */
void cubin_digest(const void *bytes, size_t size, uint64_t *digest);

/* These take the file's lock. */
void cubins_load(uint32_t module, const void *bytes, size_t size);
void cubins_unload(uint32_t module);

/* Frees those that were unloaded so long ago that no sample can follow. */
void cubins_expire(void);

/* Needs the lock. */
void cubins_save(uint64_t digest);

#endif
