/* What is measured on one GPU: the user's metrics, the Perfworks counters that they come from, and
 * CUPTI's schedule for those. */
#ifndef EBS_CUDA_PLAN_H
#define EBS_CUDA_PLAN_H

#include "runtime/gpu/cuda/catalog.h"

enum {
    MAX_AIDS = 5, /* metrics that the report wants, besides the user's */
    MAX_COUNTERS = MAX_METRICS * MAX_TERMS + MAX_AIDS,
    DURATION_COUNTER = 0, /* in nanoseconds */
};

struct planned_metric {
    uint64_t number; /* in the def file */
    uint64_t name_hash;
    size_t term_count, counters[MAX_TERMS];
    double factors[MAX_TERMS];
};

struct schedule {
    void *catalog;
    uint8_t *config;
    size_t config_size, passes;
};

struct plan {
    uint32_t device;
    struct schedule schedule;
    size_t metric_count, counter_count;
    struct planned_metric metrics[MAX_METRICS + MAX_AIDS];
    const char *counters[MAX_COUNTERS];
    char names[MAX_COUNTERS][MAX_METRIC_NAME];
};

/* Fills a zeroed plan for a claimed device, and puts its metrics into the def file. It tells the
 * user of those that the GPU lacks, and leaves them out, so there may be none. */
CUptiResult plan_make(struct plan *plan, uint32_t device);

/* Records the metrics of one launch, from its counters' values. Needs the file's lock. */
void plan_record(const struct plan *plan, uint64_t kernel, uint64_t time_us, const double *values);

#endif
