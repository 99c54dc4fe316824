#include "postproc/probes/otf2_metrics.h"

#include "postproc/probes/metrics.h"
#include "postproc/write/otf2_definitions.h"

enum { METRIC_CLASS = 0 };

/* Fills `texts` with each member's "UNIT NAME". */
static uint8_t list_members(const struct run *run, const char *texts[EBS_MAX_METRICS]) {
    uint8_t count = 0;
    for (size_t field = 1; field < EBS_MAX_METRICS; field++)
        if ((texts[count] = probe_text(run->def->probes.metrics, field))) count++;
    return count;
}

uint8_t otf2_metric_count(const struct run *run) {
    const char *texts[EBS_MAX_METRICS];
    return list_members(run, texts);
}

/* Without samples, the timers' totals tell what the metrics have gained. */
static void find_next(struct otf2_metrics *metrics) {
    const struct process *process = metrics->reader.thread->process;
    unsigned type = def_is_sampled(&process->def) ? EBS_RECORD_COUNTERS : EBS_RECORD_TIMER_TOTALS;
    while ((metrics->has_next = probe_reader_next(&metrics->reader, &metrics->record)))
        if (metrics->record.type == type) break;
    metrics->next_us = process_epoch_us(process, metrics->reader.decoder.time_us);
}

static void add_next(struct otf2_metrics *metrics) {
    struct raw_record *record = &metrics->record;
    for (int field = 0; field < EBS_MAX_METRICS && !cursor_done(&record->fields); field++) {
        unsigned before_exclusive =
            field ? EBS_AMOUNT_FIELDS - 1 : EBS_FIRST_AMOUNT + EBS_EXCLUSIVE;
        uint64_t gain =
            record_field_after(record, record->type == EBS_RECORD_COUNTERS ? 0 : before_exclusive);
        int member = metrics->member_of_field[field];
        if (member >= 0) metrics->totals[member].unsigned_int += gain;
    }
}

void otf2_metrics_open(struct otf2_metrics *metrics, const struct profile *profile,
                       const struct thread *thread) {
    const char *texts[EBS_MAX_METRICS];
    *metrics = (struct otf2_metrics){.count = list_members(profile->run, texts)};
    if (!metrics->count) return;
    for (int field = 0; field < EBS_MAX_METRICS; field++) metrics->member_of_field[field] = -1;
    for (int member = 0; member < metrics->count; member++) {
        int field = metric_field(&thread->process->def, probe_name(texts[member]));
        if (field >= 0) metrics->member_of_field[field] = member;
        metrics->types[member] = OTF2_TYPE_UINT64;
    }
    probe_reader_open(&metrics->reader, profile, thread);
    find_next(metrics);
}

void otf2_metrics_close(struct otf2_metrics *metrics) {
    if (metrics->count) probe_reader_close(&metrics->reader);
}

void otf2_metrics_write_due(struct otf2_metrics *metrics, OTF2_EvtWriter *writer,
                            uint64_t epoch_us) {
    while (metrics->has_next && metrics->next_us <= epoch_us) {
        uint64_t time_us = metrics->next_us;
        for (; metrics->has_next && metrics->next_us == time_us; find_next(metrics))
            add_next(metrics);
        metrics->written_us = metrics->written_us ? MAX(metrics->written_us, time_us) : epoch_us;
        OTF2_EvtWriter_Metric(writer, NULL, metrics->written_us, METRIC_CLASS, metrics->count,
                              metrics->types, metrics->totals);
    }
    metrics->written_us = epoch_us;
}

void otf2_define_metrics(struct definitions *out) {
    const char *texts[EBS_MAX_METRICS];
    OTF2_MetricMemberRef members[EBS_MAX_METRICS];
    uint8_t count = list_members(out->layout->profile->run, texts);
    for (uint8_t i = 0; i < count; i++) {
        bool is_time = g_str_has_prefix(texts[i], "ns ");
        OTF2_StringRef name = otf2_string(out, probe_name(texts[i]));
        OTF2_GlobalDefWriter_WriteMetricMember(
            out->writer, members[i] = i, name, name,
            is_time ? OTF2_METRIC_TYPE_RUSAGE : OTF2_METRIC_TYPE_PAPI,
            OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, is_time ? -9 : 0,
            otf2_string(out, is_time ? "s" : "#"));
    }
    if (count)
        OTF2_GlobalDefWriter_WriteMetricClass(out->writer, METRIC_CLASS, count, members,
                                              OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
}
