/* TAU_METRICS as OTF2 metrics: totals since the start of each location. */
#ifndef EBS_OTF2_METRICS_H
#define EBS_OTF2_METRICS_H

#include "postproc/probes/probe_reader.h"

#include <otf2/otf2.h>

/* They are metric class 0, and the first members. Returns how many of those; TIME is none. */
uint8_t otf2_metric_count(const struct run *run);

/* Starts with otf2_metrics_open(), and serves one location. */
struct otf2_metrics {
    uint8_t count;
    bool has_next;
    uint64_t next_us, written_us;
    int member_of_field[EBS_MAX_METRICS];
    OTF2_Type types[EBS_MAX_METRICS];
    OTF2_MetricValue totals[EBS_MAX_METRICS];
    struct raw_record record;
    struct probe_reader reader;
};

void otf2_metrics_open(struct otf2_metrics *metrics, const struct profile *profile,
                       const struct thread *thread);
void otf2_metrics_close(struct otf2_metrics *metrics);

void otf2_metrics_write_due(struct otf2_metrics *metrics, OTF2_EvtWriter *writer,
                            uint64_t epoch_us);

/* Call it before each other event, with its time. */
static inline void otf2_metrics_catch_up(struct otf2_metrics *metrics, OTF2_EvtWriter *writer,
                                         uint64_t epoch_us) {
    if (metrics->has_next) otf2_metrics_write_due(metrics, writer, epoch_us);
}

struct definitions;
void otf2_define_metrics(struct definitions *out);

#endif
