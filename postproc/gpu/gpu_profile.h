/* A run's GPU work: what ran, who launched it, and where and why its kernels stalled. */
#ifndef EBS_GPU_PROFILE_H
#define EBS_GPU_PROFILE_H

#include "postproc/gpu/trace.h"

/* A kernel, the copies in one direction, or the memsets. */
struct activity {
    const char *name;
    bool is_kernel;
    struct work work;
    uint64_t samples;
};

/* A source line of a kernel, or an offset where there is none. */
struct code_place {
    uint32_t activity;
    const char *file; /* NULL for an offset */
    uint32_t line_or_offset;
    uint64_t samples;
};

struct launches {
    uint32_t activity;
    uint32_t path; /* in the profile's `stacks`, without CUDA's own frames */
    struct work work;
};

struct stalls {
    uint32_t activity, place, reason;
    uint64_t samples;
};

/* One GPU, as one process used it. */
struct device {
    const struct gpu_trace *trace;
    uint32_t number;
    struct table launches, stalls;
};

struct gpu_profile {
    const struct profile *cpu;
    GArray *traces;
    struct table devices, places;
    GArray *activities;
    struct string_table activity_names, reasons;
    uint64_t samples;

    /* A label is the number of a frame in `names`. */
    struct trie stacks;
    struct names names;
};

/* Returns NULL if the run has no GPU data, or if `cpu`, which must outlive it, is of selected
 * threads. Reading takes 16 bytes for each launch, and `keeps_times` 40 for each operation. Every
 * member of a team must call it. */
struct gpu_profile *gpu_profile_read(const struct profile *cpu, bool keeps_times);

/* Accepts NULL. */
void gpu_profile_free(struct gpu_profile *gpu);

static inline struct activity *gpu_activity(const struct gpu_profile *gpu, uint32_t number) {
    return &g_array_index(gpu->activities, struct activity, number);
}

static inline struct code_place *gpu_place(const struct gpu_profile *gpu, uint32_t number) {
    return &g_array_index(gpu->places.rows, struct code_place, number);
}

static inline const char *gpu_reason(const struct gpu_profile *gpu, uint32_t number) {
    return gpu->reasons.strings->pdata[number];
}

static inline const struct definition *device_definition(const struct device *device) {
    return gpu_definition(&device->trace->definitions, DEFINED_DEVICE, device->number);
}

/* "file.cu:12", or "+0x1a0". */
void append_code_place(GString *text, const struct code_place *place);

#endif
