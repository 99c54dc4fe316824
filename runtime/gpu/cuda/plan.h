/* What is measured on one GPU: the user's metrics, the Perfworks counters that they come from, and
 * the schedules for those.
 *
 * Where one pass is not enough, CUPTI saves and restores the GPU's memory around each, which leaves
 * the L2 cache cold and full of unwritten data. The metrics that this changes are therefore in
 * further schedules too, of one pass each, for later launches.
 */
#ifndef EBS_CUDA_PLAN_H
#define EBS_CUDA_PLAN_H

#include "runtime/gpu/cuda/schedule.h"

enum { WHOLE_SCHEDULE = 0, MAX_SCHEDULES = 5 };

struct planned_metric {
    uint64_t number; /* in the def file */
    uint64_t name_hash;
    bool is_aid, depends_on_caches;
    size_t schedule; /* the further one that has it, or 0 */
    size_t term_count;
    const char *counters[MAX_TERMS];
    double factors[MAX_TERMS];
    char own_counter[MAX_METRIC_NAME]; /* where it is one of Perfworks' */
};

struct plan {
    uint32_t device;
    size_t schedule_count, metric_count;
    struct schedule schedules[MAX_SCHEDULES];
    struct planned_metric metrics[MAX_METRICS + MAX_AIDS];
};

enum role {
    OUTSIDER,  /* must not run alone */
    GUEST,     /* may, as its kernel has before, but its values are not wanted */
    REHEARSAL, /* was to be measured, but the caches were stirred for it */
    MEASURED,
};

/* A launch, and what is to become of it. */
struct measurement {
    enum role role;
    CUcontext context;
    uint32_t device; /* known once it has joined a series */
    uint64_t kernel; /* the number of its name */
    uint64_t threads;
    uint64_t stirs; /* of the caches by us, when it was chosen */
    size_t schedule;
};

/* Fills a zeroed plan for a claimed device, and puts its metrics into the def file. It tells the
 * user of those that the GPU lacks, and leaves them out, so there may be none. */
CUptiResult plan_make(struct plan *plan, uint32_t device);

/* Records a launch's metrics, from the values of its schedule's counters. Needs the file's lock. */
void plan_record(const struct plan *plan, struct measurement launch, uint64_t time_us,
                 const double *values);

#endif
