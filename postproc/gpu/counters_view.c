/* For each kernel: its counters, and what bounds it. */
#include "postproc/gpu/counters.h"
#include "postproc/gpu/gpu_report.h"
#include "postproc/support/messages.h"

#include <inttypes.h>

static const struct column BOUND_COLUMNS[] = {
    {"microseconds", "us", COLUMN_COUNT, 0},
    {"launches", "launches", COLUMN_COUNT, 0},
    {"measured", "measured", COLUMN_COUNT, 0},
    {"memory_percent", "memory", COLUMN_PERCENT, COLUMN_IF_ANY},
    {"arithmetic_percent", "arithmetic", COLUMN_PERCENT, COLUMN_IF_ANY},
    {"stirred", "stirred", COLUMN_COUNT, COLUMN_IF_USED},
    {"bound", "bound by", COLUMN_WORD, COLUMN_IF_ANY},
    {"device", NULL, COLUMN_TEXT, COLUMN_FOR_DATA},
    {"kernel", "kernel", COLUMN_FUNCTION, 0},
    {0}};

static const struct column VALUE_COLUMNS[] = {{"device", NULL, COLUMN_TEXT, COLUMN_FOR_DATA},
                                              {"kernel", NULL, COLUMN_FUNCTION, COLUMN_FOR_DATA},
                                              {"metric", "metric", COLUMN_WORD, 0},
                                              {"launches", "launches", COLUMN_COUNT, 0},
                                              {"stirred", "stirred", COLUMN_COUNT, COLUMN_IF_USED},
                                              {"min", "min", COLUMN_READING, 0},
                                              {"max", "max", COLUMN_READING, 0},
                                              {"avg", "avg", COLUMN_READING, 0},
                                              {"description", "meaning", COLUMN_TEXT, 0},
                                              {0}};

/* clang-format off */
#define NVPROF_START {"Device", NULL, COLUMN_TEXT, 0}, {"Kernel", NULL, COLUMN_FUNCTION, 0}, {"Invocations", NULL, COLUMN_COUNT, 0}
#define NVPROF_SPREAD {"Min", NULL, COLUMN_READING, 0}, {"Max", NULL, COLUMN_READING, 0}, {"Avg", NULL, COLUMN_READING, 0}
static const struct column NVPROF_METRIC_COLUMNS[] = {
    NVPROF_START, {"Metric Name", NULL, COLUMN_WORD, 0}, {"Metric Description", NULL, COLUMN_TEXT, 0}, NVPROF_SPREAD, {0}};
static const struct column NVPROF_EVENT_COLUMNS[] = {
    NVPROF_START, {"Event Name", NULL, COLUMN_WORD, 0}, NVPROF_SPREAD, {"Total", NULL, COLUMN_READING, 0}, {0}};
/* clang-format on */

enum { NAME_COLUMN = 3 };

#define SPREAD_CELLS(spread) NUMBER((spread).min), NUMBER((spread).max), NUMBER(spread_mean(spread))

bool gpu_has_counters(const struct gpu_profile *gpu) {
    if (!gpu) return false;
    FOR_EACH(const struct gpu_trace, trace, gpu->traces) {
        if (trace->measured.count) return true;
    }
    return false;
}

static uint64_t most_passes(const struct gpu_profile *gpu) {
    uint64_t passes = 0;
    FOR_EACH(const struct gpu_trace, trace, gpu->traces) passes = MAX(passes, trace->passes);
    return passes;
}

static const char *replay_effect(struct report *report, const struct gpu_profile *gpu) {
    bool is_marked = true;
    FOR_EACH(const struct gpu_trace, trace, gpu->traces)
    is_marked &= trace->marks_stirred || trace->passes < 2;
    return report_printf(report,
                         "it stirs the L2 cache, so a kernel whose data fits there can show more "
                         "time and DRAM traffic, and a lower IPC, than it has%s",
                         is_marked ? ". Later launches, measured without it, take the place of "
                                     "such values; --view=gpu-metrics counts the rest as stirred"
                                   : "");
}

static void add_facts(struct report *report, const struct query *query) {
    struct work measured = {0};
    uint64_t passes = most_passes(query->counted), limit = 0, unreplayed = 0;
    FOR_EACH(const struct gpu_trace, trace, query->counted->traces) {
        work_add(&measured, trace->measured);
        unreplayed += trace->passes > 1 ? trace->unreplayed : 0;
        limit = MAX(limit, trace->definitions.launch_limit);
    }
    const char *filter = def_setting(query->counted->cpu->run->def, "TAU_GPU_KERNELS");
    const char *again =
        unreplayed ? report_printf(report, ", and %" PRIu64 " later in one", unreplayed) : "";
    ADD_FACT(report, false, "Counters",
             "the first %" PRIu64 " launch%s of each kernel%s%s, outside CUDA graphs: %" PRIu64
             " in all, in %" PRIu64 " pass%s each%s, which took %.3f s",
             limit, limit == 1 ? "" : "es", filter ? " that matches " : "", filter ? filter : "",
             measured.count - unreplayed, passes, passes == 1 ? "" : "es", again,
             (double)measured.ns / 1e9);
    if (passes > 1)
        ADD_FACT(report, report->is_overview, "Replay", "%s",
                 replay_effect(report, query->counted));
    if (query->counted != query->gpu)
        ADD_FACT(report, false, "Runs", "counters are from %s, and all else from %s",
                 query->counted->cpu->run->id, report->profile->run->id);
}

static void add_values(struct report *report, const struct gpu_profile *gpu,
                       const struct counted_kernel *kernel) {
    const char *name = report_printf(report, "%s", kernel->name);
    const char *device = report_printf(report, "%s", kernel->device);
    struct report_table *table = report_add_table(
        report, "gpu_metrics",
        gpu_title(report, gpu, name, report_printf(report, "counters on %s", device)),
        VALUE_COLUMNS, SIZE_MAX);
    FOR_EACH(const struct kernel_metric, metric, kernel->metrics.rows) {
        if (metric->definition->role != ROLE_AID)
            ADD_ROW(table, TEXT(device), TEXT(name), TEXT(metric->definition->name),
                    NUMBER(metric->spread.count), NUMBER(metric->stirred),
                    SPREAD_CELLS(metric->spread), TEXT(metric->definition->description));
    }
}

static void add_bounds(struct report *report, const struct query *query, GArray *kernels) {
    struct report_table *table = report_add_table(
        report, "gpu_bounds", "Kernels, and the shares of the GPU's peak rates that they reach",
        BOUND_COLUMNS, query->top);
    g_autofree char *units = NULL;
    size_t untimed = 0;
    FOR_EACH(const struct counted_kernel, kernel, kernels) {
        if (report->is_overview && !kernel->measured) continue;
        struct bound bound = kernel_bound(kernel);
        if (!units) units = bound_units(kernel);
        untimed += !kernel->timed.count;
        ADD_ROW(table, NUMBER(kernel->timed.count ? (double)kernel->timed.ns / 1000 : NAN),
                NUMBER(kernel->launches), NUMBER(kernel->measured), NUMBER(bound.memory),
                NUMBER(bound.arithmetic), NUMBER(bound.stirred), TEXT(bound.verdict),
                TEXT(report_printf(report, "%s", kernel->device)),
                TEXT(report_printf(report, "%s", kernel->name)));
        if (kernel->measured && !bound.verdict)
            report->advice = isnan(bound.memory)
                                 ? "Where no bound shows, measure dram_throughput too."
                                 : "Where no bound shows, sm__throughput and "
                                   "gpu__compute_memory_throughput give one, in more passes.";
    }
    if (units) ADD_FACT(report, false, "Shares", "the highest among %s", units);
    if (untimed && query->counted != query->gpu)
        ADD_FACT(report, false, "Mismatch", "%zu of the kernels ran only in the run with counters",
                 untimed);
}

void add_gpu_counters(struct report *report, const struct query *query) {
    if (!gpu_has_counters(query->counted)) return;
    add_facts(report, query);
    g_autoptr(GArray) kernels =
        counted_kernels(query->counted, query->gpu ? query->gpu : query->counted);
    add_bounds(report, query, kernels);
    if (report->is_overview) {
        report->advice = "Next: ebs_report --view=gpu-metrics shows each kernel's counters.";
        return;
    }
    size_t shown = 0;
    FOR_EACH(const struct counted_kernel, kernel, kernels) {
        if (kernel->measured && shown++ < query->top) add_values(report, query->counted, kernel);
    }
}

void view_gpu_metrics(struct report *report, const struct query *query) {
    add_gpu_facts(report, query->gpu ? query->gpu : query->counted);
    add_gpu_counters(report, query);
}

void view_nvprof_tables(struct report *report, const struct query *query) {
    g_autoptr(GArray) kernels =
        counted_kernels(query->counted, query->gpu ? query->gpu : query->counted);
    struct report_table *metrics =
        report_add_table(report, "metrics", "Metrics", NVPROF_METRIC_COLUMNS, SIZE_MAX);
    struct report_table *events =
        report_add_table(report, "events", "Events", NVPROF_EVENT_COLUMNS, SIZE_MAX);
    report->has_separate_tables = true;
    size_t shown = 0, stirred_rows = 0;
    FOR_EACH(const struct counted_kernel, kernel, kernels) {
        if (!kernel->measured || shown++ >= query->top) continue;
        const char *name = report_printf(report, "%s", kernel->name);
        const char *device = report_printf(report, "%s", kernel->device);
        FOR_EACH(const struct kernel_metric, metric, kernel->metrics.rows) {
            const struct definition *definition = metric->definition;
            struct spread spread = metric->spread;
            if (metric->stirred && definition->role != ROLE_AID) stirred_rows++;
            if (definition->role == ROLE_METRIC)
                ADD_ROW(metrics, TEXT(device), TEXT(name), NUMBER(spread.count),
                        TEXT(definition->name), TEXT(definition->description),
                        SPREAD_CELLS(spread));
            if (definition->role == ROLE_EVENT)
                ADD_ROW(events, TEXT(device), TEXT(name), NUMBER(spread.count),
                        TEXT(definition->name), SPREAD_CELLS(spread), NUMBER(spread.sum));
        }
    }
    /* nvprof's tables have no room for these. */
    if (most_passes(query->counted) > 1) say("Replay: %s", replay_effect(report, query->counted));
    if (stirred_rows) say("Rows with stirred values: %zu; --format=json marks them", stirred_rows);
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t row = 0; row < events->row_count; row++) {
        const char *name = report_cell(events, row, NAME_COLUMN).text;
        if (g_str_has_prefix(name, "l2_subp") && g_hash_table_add(told, (char *)name))
            say("%s is the device's total, not one slice's", name);
    }
}
