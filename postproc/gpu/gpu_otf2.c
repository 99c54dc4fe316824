#include "postproc/gpu/gpu_otf2.h"

#include "postproc/gpu/stalls.h"
#include "postproc/probes/otf2_metrics.h"

#include <string.h>

/* Each operation is one new frame. A metric event has room for 255 values. */
enum { UNWIND_DISTANCE = 2, MAX_METRICS = UINT8_MAX };

struct location {
    OTF2_EvtWriter *writer;
    size_t index; /* in layout->gpu_locations */
    uint64_t end_ns;
};

struct events {
    OTF2_Archive *archive;
    struct otf2_layout *layout;
    const struct device *device;
    OTF2_AttributeList *attributes;
};

static OTF2_RegionRef region_of(const struct otf2_layout *layout, uint32_t activity) {
    return layout->root_region + 1 + activity;
}

static OTF2_CallingContextRef context_of(const struct otf2_layout *layout, uint32_t activity) {
    return layout->tree.count + activity;
}

static OTF2_LocationRef location_of(const struct otf2_layout *layout, size_t index) {
    return layout->profile->thread_count + index;
}

/* Those of TAU_METRICS come first. */
static OTF2_MetricRef stall_class(const struct gpu_profile *gpu) {
    return otf2_metric_count(gpu->cpu->run) > 0;
}

static uint8_t metric_count(const struct gpu_profile *gpu) {
    return MIN(gpu->reasons.strings->len, MAX_METRICS);
}

static struct location open_location(const struct events *out, struct gpu_location what) {
    GArray *locations = out->layout->gpu_locations;
    what.device = out->device - (const struct device *)out->layout->gpu->devices.rows->data;
    g_array_append_val(locations, what);
    size_t index = locations->len - 1;
    return (struct location){
        OTF2_Archive_GetEvtWriter(out->archive, location_of(out->layout, index)), index, 0};
}

/* Returns the time for the location's next event. */
static uint64_t advance(const struct events *out, const struct location *location,
                        uint64_t time_us) {
    struct location_summary *summary =
        &g_array_index(out->layout->gpu_locations, struct gpu_location, location->index).summary;
    uint64_t epoch_us = process_epoch_us(out->device->trace->main_thread->process, time_us);
    summary->last_us = MAX(summary->last_us, epoch_us);
    if (!summary->events++) summary->first_us = summary->last_us;
    return summary->last_us;
}

static void close_location(const struct events *out, const struct location *location) {
    OTF2_LocationRef number = location_of(out->layout, location->index);
    OTF2_Archive_CloseEvtWriter(out->archive, location->writer);
    OTF2_Archive_CloseDefWriter(out->archive, OTF2_Archive_GetDefWriter(out->archive, number));
}

static const struct trace_work *work_of(const struct gpu_trace *trace,
                                        const struct operation *operation) {
    return &g_array_index(trace->work.rows, struct trace_work, operation->work);
}

static void write_operation(const struct events *out, struct location *lane,
                            const struct operation *operation) {
    uint32_t activity = work_of(out->device->trace, operation)->activity;
    uint64_t start = advance(out, lane, (operation->start_ns + 500) / 1000);
    uint64_t end = advance(out, lane, (operation->end_ns + 500) / 1000);
    lane->end_ns = operation->end_ns;
    if (operation->bytes)
        OTF2_AttributeList_AddUint64(out->attributes, BYTES_ATTRIBUTE, operation->bytes);
    if (out->layout->style == OTF2_CALLING_CONTEXTS) {
        OTF2_CallingContextRef context = context_of(out->layout, activity);
        OTF2_EvtWriter_CallingContextEnter(lane->writer, out->attributes, start, context,
                                           UNWIND_DISTANCE);
        OTF2_EvtWriter_CallingContextLeave(lane->writer, NULL, end, context);
    } else {
        OTF2_EvtWriter_Enter(lane->writer, out->attributes, start,
                             region_of(out->layout, activity));
        OTF2_EvtWriter_Leave(lane->writer, NULL, end, region_of(out->layout, activity));
    }
}

static void close_lanes(const struct events *out, GArray *lanes) {
    FOR_EACH(const struct location, lane, lanes) close_location(out, lane);
    g_array_set_size(lanes, 0);
}

/* A kernel may start before the previous one in its stream has ended, and a location cannot show
 * that: it gets another lane. Beyond a few, it starts late instead. */
static struct location *free_lane(const struct events *out, GArray *lanes,
                                  const struct operation *operation) {
    enum { MAX_LANES = 32, TOLERANCE_NS = 500 };
    FOR_EACH(struct location, lane, lanes) {
        if (lane->end_ns <= operation->start_ns + TOLERANCE_NS) return lane;
    }
    if (lanes->len < MAX_LANES) {
        struct location lane = open_location(
            out, (struct gpu_location){.stream = operation->stream, .lane = lanes->len});
        g_array_append_val(lanes, lane);
    }
    return &g_array_index(lanes, struct location, lanes->len - 1);
}

/* Returns when the device's first operation started. */
static uint64_t write_streams(const struct events *out) {
    const struct gpu_trace *trace = out->device->trace;
    g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(struct location));
    const struct operation *previous = NULL;
    uint64_t first_us = UINT64_MAX;
    FOR_EACH(const struct operation, operation, trace->operations) {
        if (work_of(trace, operation)->device != out->device->number) continue;
        if (previous &&
            (previous->context != operation->context || previous->stream != operation->stream))
            close_lanes(out, lanes);
        write_operation(out, free_lane(out, lanes, operation), operation);
        first_us = MIN(first_us, operation->start_ns / 1000);
        previous = operation;
    }
    close_lanes(out, lanes);
    return first_us;
}

/* Running totals, from zero at `first_us`, at each time that samples were fetched. */
static void write_stall_counts(const struct events *out, uint64_t first_us) {
    struct gpu_profile *gpu = out->layout->gpu;
    const struct gpu_trace *trace = out->device->trace;
    struct location location = open_location(out, (struct gpu_location){.counts_stalls = true});
    OTF2_Type types[MAX_METRICS];
    OTF2_MetricValue totals[MAX_METRICS] = {0};
    memset(types, OTF2_TYPE_UINT64, sizeof types);
    uint64_t time_us = 0;
    FOR_EACH(const struct stall_count, count, trace->stall_counts.rows) {
        const char *name =
            stall_name(gpu_definition(&trace->definitions, DEFINED_NAME, count->reason)->name);
        if (count->device != out->device->number || !name || !count->count) continue;
        if (count->time_us != time_us)
            OTF2_EvtWriter_Metric(
                location.writer, NULL,
                advance(out, &location, time_us ? time_us : MIN(first_us, count->time_us)),
                stall_class(gpu), metric_count(gpu), types, totals);
        time_us = count->time_us;
        uint32_t reason = string_table_add(&gpu->reasons, name);
        if (reason < MAX_METRICS) totals[reason].unsigned_int += count->count;
    }
    OTF2_EvtWriter_Metric(location.writer, NULL, advance(out, &location, time_us), stall_class(gpu),
                          metric_count(gpu), types, totals);
    close_location(out, &location);
}

void otf2_write_gpu_events(OTF2_Archive *archive, struct otf2_layout *layout) {
    if (!layout->gpu) return;
    FOR_EACH(struct gpu_trace, trace, layout->gpu->traces) gpu_trace_sort_by_stream(trace);
    struct events out = {
        .archive = archive, .layout = layout, .attributes = OTF2_AttributeList_New()};
    FOR_EACH(const struct device, device, layout->gpu->devices.rows) {
        out.device = device;
        uint64_t first_us = write_streams(&out);
        if (device->stalls.rows->len) write_stall_counts(&out, first_us);
    }
    OTF2_AttributeList_Delete(out.attributes);
}

static void define_locations(struct definitions *out) {
    const struct otf2_layout *layout = out->layout;
    const struct profile *cpu = layout->profile;
    OTF2_LocationGroupRef first_group = layout->locations[cpu->thread_count - 1].group + 1,
                          group = first_group;
    g_autoptr(GString) name = g_string_new(NULL);
    FOR_EACH(const struct device, device, layout->gpu->devices.rows) {
        const struct location_summary *creator =
            &layout->locations[device->trace->main_thread - cpu->threads];
        g_string_printf(name, "GPU %u of pid %u: %s", device->number,
                        device->trace->main_thread->process->pid, device_definition(device)->name);
        OTF2_GlobalDefWriter_WriteLocationGroup(out->writer, group++, otf2_string(out, name->str),
                                                OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, creator->host,
                                                creator->group);
    }
    size_t index = 0;
    FOR_EACH(const struct gpu_location, location, layout->gpu_locations) {
        g_string_printf(name, "stream %u", location->stream);
        if (location->lane) g_string_append_printf(name, ", overlap %u", location->lane);
        OTF2_GlobalDefWriter_WriteLocation(
            out->writer, location_of(layout, index++),
            otf2_string(out, location->counts_stalls ? "stalls" : name->str),
            location->counts_stalls ? OTF2_LOCATION_TYPE_METRIC
                                    : OTF2_LOCATION_TYPE_ACCELERATOR_STREAM,
            location->summary.events, first_group + location->device);
    }
}

static void define_activities(struct definitions *out) {
    const struct otf2_layout *layout = out->layout;
    for (uint32_t i = 0; i < layout->gpu->activities->len; i++) {
        const struct activity *activity = gpu_activity(layout->gpu, i);
        OTF2_StringRef name = otf2_string(out, activity->name);
        OTF2_GlobalDefWriter_WriteRegion(
            out->writer, region_of(layout, i), name, name, otf2_string(out, ""),
            activity->is_kernel ? OTF2_REGION_ROLE_FUNCTION : OTF2_REGION_ROLE_DATA_TRANSFER,
            OTF2_PARADIGM_CUDA, OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0);
        if (layout->style == OTF2_CALLING_CONTEXTS)
            OTF2_GlobalDefWriter_WriteCallingContext(
                out->writer, context_of(layout, i), region_of(layout, i),
                OTF2_UNDEFINED_SOURCE_CODE_LOCATION, OTF2_UNDEFINED_CALLING_CONTEXT);
    }
}

void otf2_define_bytes(struct definitions *out) {
    OTF2_StringRef bytes = otf2_string(out, "bytes");
    OTF2_GlobalDefWriter_WriteAttribute(out->writer, BYTES_ATTRIBUTE, bytes, bytes,
                                        OTF2_TYPE_UINT64);
}

static void define_metrics(struct definitions *out) {
    const struct gpu_profile *gpu = out->layout->gpu;
    OTF2_MetricMemberRef members[MAX_METRICS];
    for (uint32_t i = 0; i < metric_count(gpu); i++) {
        OTF2_StringRef name = otf2_string(out, gpu_reason(gpu, i));
        OTF2_StringRef meaning = otf2_string(out, stall_meaning(gpu_reason(gpu, i)));
        OTF2_GlobalDefWriter_WriteMetricMember(
            out->writer, members[i] = otf2_metric_count(gpu->cpu->run) + i, name, meaning,
            OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64,
            OTF2_BASE_DECIMAL, 0, otf2_string(out, "samples"));
    }
    if (metric_count(gpu))
        OTF2_GlobalDefWriter_WriteMetricClass(out->writer, stall_class(gpu), metric_count(gpu),
                                              members, OTF2_METRIC_ASYNCHRONOUS,
                                              OTF2_RECORDER_KIND_GPU);
}

void otf2_write_gpu_definitions(struct definitions *out) {
    if (!out->layout->gpu) return;
    define_locations(out);
    define_activities(out);
    otf2_define_bytes(out);
    define_metrics(out);
}
