/* What TAU_METRICS asks for. tau_exec uses this too. */
#ifndef EBS_METRICS_H
#define EBS_METRICS_H

#include <linux/perf_event.h>

#include "runtime/settings/settings.h"
#include "runtime/trace/format.h"

enum { MAX_COUNTERS = 32, MAX_METRIC_NAME = 200 };

struct metric {
    char name[MAX_METRIC_NAME];
    bool is_time;
    double factors[MAX_COUNTERS]; /* it is the sum of the counters, each times its factor */
};

/* The first metric is always TIME, and takes no counter. */
extern struct metrics {
    unsigned count, counter_count;
    bool at_samples; /* some metric is not what the source measures */
    struct metric list[EBS_MAX_METRICS];
    struct perf_event_attr counters[MAX_COUNTERS];
} metrics;

/* Call it before the program can have started PAPI. Metrics that cannot be read are left out, and
 * then it returns false with the first cause in `problem`. */
bool metrics_choose(const struct settings *settings, struct text *problem);

#endif
