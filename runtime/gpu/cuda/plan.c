#include "runtime/gpu/cuda/plan.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/gpu/cuda/devices.h"
#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/gpu/cuda/plugin.h"
#include "runtime/system/system.h"

enum { MAX_DESCRIPTION = 1000 };

/* They tell what bounds a kernel, and are measured where that costs next to nothing. */
static const char *const AIDS[MAX_AIDS] = {
    "dram__throughput.avg.pct_of_peak_sustained_elapsed",
    "sm__issue_active.avg.pct_of_peak_sustained_elapsed",
    "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed",
    "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed",
    "lts__t_sectors.avg.pct_of_peak_sustained_elapsed",
};

static size_t add_counter(struct plan *plan, const char *name) {
    for (size_t i = 0; i < plan->counter_count; i++)
        if (!strcmp(plan->counters[i], name)) return i;
    struct text copy = text_in(plan->names[plan->counter_count], MAX_METRIC_NAME);
    text_add(&copy, "%s", name);
    plan->counters[plan->counter_count] = copy.bytes;
    return plan->counter_count++;
}

static bool has_counter(void *catalog, const char *counter) {
    TEXT_BUFFER(name, MAX_METRIC_NAME);
    TEXT_BUFFER(description, MAX_DESCRIPTION);
    text_add(&name, "%s", counter);
    return catalog_describe(catalog, &name, &description);
}

static void add_metric(struct plan *plan, const struct nvprof_metric *metric, const char *kind) {
    static uint64_t defined;
    uint64_t name_hash = hash_text(0, metric->name);
    for (size_t i = 0; i < plan->metric_count; i++)
        if (plan->metrics[i].name_hash == name_hash) return;
    struct planned_metric *planned = &plan->metrics[plan->metric_count++];
    *planned = (struct planned_metric){.number = ++defined, .name_hash = name_hash};
    for (size_t i = 0; i < MAX_TERMS && metric->terms[i].counter; i++, planned->term_count++) {
        planned->counters[i] = add_counter(plan, metric->terms[i].counter);
        planned->factors[i] = metric->terms[i].factor;
    }
    TEXT_BUFFER(line, MAX_METRIC_NAME + 50);
    text_add(&line, "gpu-metric %lu %s %s", planned->number, kind, metric->name);
    gpu_file_lock();
    gpu_file_define(line.bytes, metric->description);
    gpu_file_unlock();
}

static void add_nvprof_metric(struct plan *plan, void *catalog,
                              const struct nvprof_metric *metric) {
    for (size_t i = 0; i < MAX_TERMS && metric->terms[i].counter; i++) {
        if (has_counter(catalog, metric->terms[i].counter)) continue;
        warn("%s is not measured: this GPU has no %s", metric->name, metric->terms[i].counter);
        return;
    }
    add_metric(plan, metric, metric->is_event ? "event" : "metric");
}

static void add_perfworks_metric(struct plan *plan, void *catalog, struct text *name) {
    TEXT_BUFFER(text, MAX_DESCRIPTION);
    if (catalog_describe(catalog, name, &text)) {
        add_metric(plan,
                   &(struct nvprof_metric){name->bytes, false, text.bytes, {{1, name->bytes}}},
                   "metric");
    } else {
        catalog_suggest(catalog, name->bytes, &text);
        warn("this GPU has no metric \"%s\", so it is not measured: %s", name->bytes, text.bytes);
    }
}

static void schedule_clear(struct schedule *schedule) {
    catalog_close(schedule->catalog);
    free(schedule->config);
}

/* A catalog takes no more counters once it has given a schedule, so each has its own. */
static CUptiResult schedule_make(struct schedule *schedule, struct plan *plan) {
    *schedule = (struct schedule){0};
    CUptiResult result =
        catalog_open(&schedule->catalog, plan->device, device_available_counters(plan->device));
    if (result == CUPTI_SUCCESS)
        result = RANGE_CALL(ProfilerHostConfigAddMetrics, .catalog = schedule->catalog,
                            .names = plan->counters, .count = plan->counter_count);
    struct ProfilerHostGetConfigImageSize size =
        REQUEST(ProfilerHostGetConfigImageSize, .catalog = schedule->catalog);
    if (result == CUPTI_SUCCESS) result = range_api.ProfilerHostGetConfigImageSize(&size);
    if (result != CUPTI_SUCCESS) return result;
    schedule->config_size = size.config_size;
    if (!(schedule->config = malloc(size.config_size))) return CUPTI_ERROR_OUT_OF_MEMORY;
    result = RANGE_CALL(ProfilerHostGetConfigImage, .catalog = schedule->catalog,
                        .config_size = size.config_size, .config = schedule->config);
    struct ProfilerHostGetNumOfPasses count = REQUEST(
        ProfilerHostGetNumOfPasses, .config_size = size.config_size, .config = schedule->config);
    if (result == CUPTI_SUCCESS) result = range_api.ProfilerHostGetNumOfPasses(&count);
    schedule->passes = count.passes;
    return result;
}

/* The counters of L2 and DRAM take far longer to set up for a launch than a multiprocessor's. */
static bool is_slow(const char *counter) {
    return strstr(counter, "dram_") || strstr(counter, "lts__") ||
           strstr(counter, "memory_throughput");
}

static bool has_slow_counter(const struct plan *plan) {
    for (size_t i = 0; i < plan->counter_count; i++)
        if (is_slow(plan->counters[i])) return true;
    return false;
}

static void try_aid(struct plan *plan, const char *aid) {
    size_t without = plan->counter_count;
    if ((is_slow(aid) && !has_slow_counter(plan)) || !has_counter(plan->schedule.catalog, aid))
        return;
    add_counter(plan, aid);
    struct schedule trial;
    if (schedule_make(&trial, plan) == CUPTI_SUCCESS && trial.passes <= plan->schedule.passes) {
        schedule_clear(&plan->schedule);
        plan->schedule = trial;
        add_metric(plan, &(struct nvprof_metric){aid, false, "", {{1, aid}}}, "aid");
    } else {
        schedule_clear(&trial);
        plan->counter_count = without;
    }
}

CUptiResult plan_make(struct plan *plan, uint32_t device) {
    void *catalog = NULL;
    CUptiResult result = catalog_open(&catalog, device, device_available_counters(device));
    if (result != CUPTI_SUCCESS) return result;
    plan->device = device;
    add_counter(plan, "gpu__time_duration.sum");
    TEXT_BUFFER(name, MAX_METRIC_NAME);
    for (const char *list = host->settings->metrics; next_in_list(&list, &name);) {
        const struct nvprof_metric *metric = nvprof_metric_named(name.bytes);
        if (metric)
            add_nvprof_metric(plan, catalog, metric);
        else
            add_perfworks_metric(plan, catalog, &name);
    }
    if (plan->metric_count) result = schedule_make(&plan->schedule, plan);
    catalog_close(catalog);
    for (size_t i = 0; i < MAX_AIDS && plan->metric_count && result == CUPTI_SUCCESS; i++)
        try_aid(plan, AIDS[i]);
    return result;
}

void plan_record(const struct plan *plan, uint64_t kernel, uint64_t time_us, const double *values) {
    for (size_t i = 0; i < plan->metric_count; i++) {
        const struct planned_metric *metric = &plan->metrics[i];
        double value = 0;
        for (size_t k = 0; k < metric->term_count; k++)
            value += metric->factors[k] * values[metric->counters[k]];
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        gpu_file_add(
            RECORD(EBS_RECORD_GPU_METRIC, time_us, plan->device, kernel, metric->number, bits));
    }
}
