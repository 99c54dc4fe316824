/* Continuous PC sampling of one CUDA context. One thread at a time may use a sampler. */
#ifndef EBS_CUDA_SAMPLER_H
#define EBS_CUDA_SAMPLER_H

#include "runtime/gpu/cuda/pc_buffer.h"

enum sampler_state {
    SAMPLER_WAITING,
    SAMPLER_RUNNING,
    SAMPLER_OVERFLOWED, /* it gives no samples until it is stopped and started again */
    SAMPLER_FAILED,
};

struct sampler {
    struct sampler *next;
    CUcontext context;
    enum sampler_state state;
    struct sample_origin origin;
    struct pc_buffer drained, last; /* CUPTI holds the second, and fills it as it stops */
};

static inline bool sampler_has_device(const struct sampler *sampler) {
    return sampler->state == SAMPLER_RUNNING || sampler->state == SAMPLER_OVERFLOWED;
}

/* Returns NULL if memory ran out. */
struct sampler *sampler_new(CUcontext context);
void sampler_free(struct sampler *sampler);

/* No other sampler may have the device. On failure it tells the user. */
void sampler_start(struct sampler *sampler);

/* Records the samples that CUPTI has ready. */
void sampler_drain(struct sampler *sampler);

/* Records the rest. No launch may be under way in the context. */
void sampler_stop(struct sampler *sampler);

/* Puts the period into the def file. */
void sampler_define_period(void);

#endif
