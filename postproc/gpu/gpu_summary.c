#include "postproc/gpu/gpu_report.h"
#include "postproc/report/summary.h"
#include "postproc/support/messages.h"
#include "postproc/tree/selection.h"

#include <inttypes.h>

static const char *const LOSSES[] = {
    [EBS_GPU_LOST_BUFFERS] = "times the sample buffer filled, losing samples",
    [EBS_GPU_LOST_SAMPLES] = "samples that the hardware dropped",
    [EBS_GPU_LOST_PLACES] = "instructions' last samples, which found no room",
    [EBS_GPU_LOST_OPERATIONS] = "operations that were unfinished at the end, or that CUPTI dropped",
};

static const struct column COLUMNS[] = {
    {"percent", "share", COLUMN_PERCENT, 0},
    {"microseconds", "us", COLUMN_COUNT, 0},
    {"count", "count", COLUMN_COUNT, 0},
    {"samples", "samples", COLUMN_COUNT, COLUMN_IF_USED},
    {"bytes", "bytes", COLUMN_COUNT, COLUMN_IF_USED | COLUMN_SPARE},
    {"operation", "operation", COLUMN_FUNCTION, 0},
    {0}};

struct gpu_profile *gpu_profile_require(const struct profile *cpu) {
    struct gpu_profile *gpu = gpu_profile_read(cpu, false);
    if (gpu) return gpu;
    if (cpu->selection && cpu->selection->threads)
        fail("a GPU's samples belong to no thread; leave out --thread");
    say_losses(cpu);
    fail("this run has no GPU data; record some with: tau_exec -cupti_pc PROGRAM");
}

static uint64_t count_losses(const struct gpu_profile *gpu, enum ebs_gpu_loss cause) {
    uint64_t count = 0;
    FOR_EACH(const struct gpu_trace, trace, gpu->traces) count += trace->losses[cause];
    return count;
}

static void add_loss(struct report *report, uint64_t count, const char *what) {
    if (count) ADD_FACT(report, false, "GPU lost", "%s: %" PRIu64, what, count);
}

void add_gpu_losses(struct report *report, const struct gpu_profile *gpu) {
    uint64_t records = 0, bytes = 0, incomplete = 0;
    FOR_EACH(const struct gpu_trace, trace, gpu->traces) {
        records += trace->lost_records;
        bytes += trace->damaged_bytes;
        incomplete += !trace->is_complete;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(LOSSES); i++)
        add_loss(report, count_losses(gpu, i), LOSSES[i]);
    add_loss(report, records, "records that could not be written");
    add_loss(report, bytes, "damaged bytes");
    add_loss(report, incomplete, "processes whose end is missing, as after a kill or an exec");
}

void say_gpu_losses(const struct gpu_profile *gpu) {
    if (!gpu) return;
    struct report report;
    report_init(&report, NULL, gpu->cpu);
    add_gpu_losses(&report, gpu);
    FOR_EACH(const struct fact, fact, report.facts) say("%s: %s", fact->label, fact->text);
    report_clear(&report);
}

static struct work total_work(const struct gpu_profile *gpu) {
    struct work total = {0};
    FOR_EACH(const struct activity, activity, gpu->activities) work_add(&total, activity->work);
    return total;
}

void add_gpu_facts(struct report *report, const struct gpu_profile *gpu) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const struct device, device, gpu->devices.rows) {
        const struct definition *model = device_definition(device);
        if (g_hash_table_add(seen, (char *)model->name))
            ADD_FACT(report, report->is_overview, "GPU", "%s, %" PRIu64 " multiprocessors",
                     model->name, model->multiprocessors);
    }
    struct work total = total_work(gpu);
    ADD_FACT(report, false, "GPU work", "%" PRIu64 " operation%s, %.6f s over all streams",
             total.count, plural(total.count), (double)total.ns / 1e9);
    uint64_t period = 0;
    FOR_EACH(const struct gpu_trace, trace, gpu->traces)
    period = MAX(period, trace->definitions.period);
    if (period)
        ADD_FACT(report, report->is_overview, "GPU rate",
                 "%" PRIu64 " samples, one every %" PRIu64
                 " cycles of a busy multiprocessor; %" PRIu64 " more in CUDA's own code",
                 gpu->samples, period, count_losses(gpu, EBS_GPU_DRIVER_SAMPLES));
    if (period && selects_times(gpu->cpu->selection))
        ADD_FACT(report, false, "Estimate",
                 "each kernel has the share of its samples that --time has of its time");
    size_t without_losses = report->facts->len;
    add_gpu_losses(report, gpu);
    if (report->facts->len == without_losses)
        ADD_FACT(report, report->is_overview, "GPU lost", "nothing");
}

bool gpu_name_is_selected(const struct selection *selection, const char *name) {
    return !selection || ((!selection->names || name_matches_any(selection->names, name)) &&
                          !name_matches_any(selection->ignored, name));
}

static int longest_first(const void *left, const void *right, void *gpu) {
    const struct activity *a = gpu_activity(gpu, *(const uint32_t *)left);
    const struct activity *b = gpu_activity(gpu, *(const uint32_t *)right);
    return a->work.ns != b->work.ns ? DESCENDING(a->work.ns, b->work.ns)
                                    : DESCENDING(a->samples, b->samples);
}

GArray *add_gpu_activities(struct report *report, const struct query *query) {
    const struct gpu_profile *gpu = query->gpu;
    GArray *ranking = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < gpu->activities->len; i++)
        if (gpu_name_is_selected(gpu->cpu->selection, gpu_activity(gpu, i)->name))
            g_array_append_val(ranking, i);
    g_array_sort_with_data(ranking, longest_first, (void *)gpu);

    struct report_table *table = report_add_table(
        report, "gpu_operations", "GPU kernels, copies and memsets", COLUMNS, query->top);
    uint64_t total_ns = total_work(gpu).ns;
    FOR_EACH(const uint32_t, number, ranking) {
        const struct activity *activity = gpu_activity(gpu, *number);
        ADD_ROW(table, NUMBER(percent(activity->work.ns, total_ns)),
                NUMBER((double)activity->work.ns / 1000), NUMBER(activity->work.count),
                NUMBER(activity->is_kernel ? (double)activity->samples : NAN),
                NUMBER(activity->is_kernel ? NAN : (double)activity->work.bytes),
                TEXT(activity->name));
    }
    return ranking;
}
