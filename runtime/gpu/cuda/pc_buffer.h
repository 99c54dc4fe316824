/* The memory in which CUPTI hands over samples, and their way from there into the trace. */
#ifndef EBS_CUDA_PC_BUFFER_H
#define EBS_CUDA_PC_BUFFER_H

#include "runtime/gpu/cuda/libraries.h"

enum { MAX_STALL_REASONS = 256 };

/* A device's stall reasons. */
struct stall_reasons {
    size_t count;
    uint32_t indexes[MAX_STALL_REASONS]; /* CUPTI's */
    uint64_t names[MAX_STALL_REASONS];   /* the trace's */
};

CUptiResult stall_reasons_read(struct stall_reasons *reasons, CUcontext context);

struct sample_origin {
    uint32_t device;
    uint32_t doublings; /* of the period, after overflows */
    struct stall_reasons reasons;
};

struct pc_buffer {
    CUpti_PCSamplingData data;
    CUpti_PCSamplingStallReason *counts;
};

/* Free it even if this fails. */
bool pc_buffer_allocate(struct pc_buffer *buffer, size_t places, size_t reason_count);
void pc_buffer_free(struct pc_buffer *buffer);

/* Records the samples and the losses, and empties the buffer. Takes the file's lock. */
void pc_buffer_record(struct pc_buffer *buffer, const struct sample_origin *origin);

#endif
