/* The raw file of the process's GPUs. Records come in bursts, from threads that can wait for the
 * disk, so unlike a sampled thread's it is written in whole blocks and never drops any for speed.
 */
#ifndef EBS_CUDA_GPU_FILE_H
#define EBS_CUDA_GPU_FILE_H

#include "runtime/trace/encoder.h"

/* On failure it tells the user. */
bool gpu_file_create(void);

/* The lock guards this file, the definitions and the cubins. Never call CUPTI or the driver while
 * holding it: they call us with locks of their own. */
void gpu_file_lock(void);
void gpu_file_unlock(void);

/* These need the lock. */
void gpu_file_add(const struct record *record);
void gpu_file_add_loss(enum ebs_gpu_loss cause, uint64_t count);

/* For lines of the def file, which reach it before the records that follow them do. */
void gpu_file_define(const char *start, const char *last_value);

/* These take the lock. Nothing is written after the close. */
void gpu_file_flush(void);
void gpu_file_close(void);

#endif
