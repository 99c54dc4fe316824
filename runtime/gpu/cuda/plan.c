#include "runtime/gpu/cuda/plan.h"

#include <string.h>

#include "runtime/gpu/cuda/devices.h"
#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/gpu/cuda/plugin.h"
#include "runtime/system/system.h"

enum { MAX_DESCRIPTION = 1000 };

/* They tell what bounds a kernel, and are measured where that costs next to nothing. All but
 * the first slow a replay down, unless counters of L2 or DRAM are set up for it anyway. */
static const char *const AIDS[MAX_AIDS] = {
    "sm__inst_executed.avg.pct_of_peak_sustained_elapsed",
    "dram__throughput.avg.pct_of_peak_sustained_elapsed",
    "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed",
    "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed",
    "lts__t_sectors.avg.pct_of_peak_sustained_elapsed",
};

static bool has_counter(void *catalog, const char *counter) {
    TEXT_BUFFER(name, MAX_METRIC_NAME);
    TEXT_BUFFER(description, MAX_DESCRIPTION);
    text_add(&name, "%s", counter);
    return catalog_describe(catalog, &name, &description);
}

static bool has_any(const char *name, const char *const *words) {
    while (*words && !strstr(name, *words)) words++;
    return *words;
}

/* All do, but for plain counts of what the threads ask for. */
static bool depends_on_caches(const char *counter) {
    return !has_any(counter,
                    (const char *[]){"_sass_", "inst_executed", "_launched", "_pipe_lsu_", NULL}) ||
           has_any(counter, (const char *[]){".per_", "_of_peak_", "_lookup_", "cycles", NULL});
}

/* Returns NULL if the plan has it already. */
static struct planned_metric *add_metric(struct plan *plan, const struct nvprof_metric *metric,
                                         const char *kind) {
    static uint64_t defined;
    uint64_t name_hash = hash_text(0, metric->name);
    for (size_t i = 0; i < plan->metric_count; i++)
        if (plan->metrics[i].name_hash == name_hash) return NULL;
    struct planned_metric *planned = &plan->metrics[plan->metric_count++];
    *planned = (struct planned_metric){.number = ++defined, .name_hash = name_hash};
    for (size_t i = 0; i < MAX_TERMS && metric->terms[i].counter; i++, planned->term_count++) {
        planned->counters[i] = metric->terms[i].counter;
        planned->factors[i] = metric->terms[i].factor;
        planned->depends_on_caches |= depends_on_caches(planned->counters[i]);
    }
    TEXT_BUFFER(line, MAX_METRIC_NAME + 50);
    text_add(&line, "gpu-metric %lu %s %s", planned->number, kind, metric->name);
    gpu_file_lock();
    gpu_file_define(line.bytes, metric->description);
    gpu_file_unlock();
    return planned;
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
        struct planned_metric *planned = add_metric(
            plan, &(struct nvprof_metric){name->bytes, false, text.bytes, {{1, name->bytes}}},
            "metric");
        if (planned) planned->counters[0] = memcpy(planned->own_counter, name->bytes, name->length);
    } else {
        catalog_suggest(catalog, name->bytes, &text);
        warn("this GPU has no metric \"%s\", so it is not measured: %s", name->bytes, text.bytes);
    }
}

/* Puts all metrics into the schedule, or all that depend on the caches. */
static CUptiResult schedule_together(struct plan *plan, size_t schedule) {
    const char *counters[MAX_COUNTERS];
    size_t count = 0;
    for (const struct planned_metric *at = plan->metrics; at < plan->metrics + plan->metric_count;
         at++)
        for (size_t i = 0; i < at->term_count; i++)
            if (schedule == WHOLE_SCHEDULE || at->depends_on_caches)
                counters[count++] = at->counters[i];
    return schedule_add(&plan->schedules[schedule], plan->device, counters, count,
                        schedule == WHOLE_SCHEDULE ? SIZE_MAX : 1);
}

static bool has_memory_counter(const struct schedule *schedule) {
    for (size_t i = 0; i < schedule->counter_count; i++)
        if (has_any(schedule->counters[i],
                    (const char *[]){"dram_", "lts__", "memory_throughput", NULL}))
            return true;
    return false;
}

static void try_aid(struct plan *plan, const char *aid) {
    struct schedule *whole = &plan->schedules[WHOLE_SCHEDULE];
    if (!has_counter(whole->catalog, aid) ||
        schedule_add(whole, plan->device, &aid, 1, whole->passes) != CUPTI_SUCCESS)
        return;
    struct planned_metric *planned =
        add_metric(plan, &(struct nvprof_metric){aid, false, "", {{1, aid}}}, "aid");
    if (planned) planned->is_aid = true;
}

/* An aid is not worth a schedule of its own. */
static void find_further_schedule(struct plan *plan, struct planned_metric *metric) {
    size_t end = min_u64(plan->schedule_count + !metric->is_aid, MAX_SCHEDULES);
    for (size_t i = 1; i < end && !metric->schedule; i++)
        if (schedule_add(&plan->schedules[i], plan->device, metric->counters, metric->term_count,
                         1) == CUPTI_SUCCESS)
            metric->schedule = i;
    if (metric->schedule == plan->schedule_count) plan->schedule_count++;
}

static void add_further_schedules(struct plan *plan) {
    schedule_together(plan, 1); /* mostly they fit, which saves trying each */
    for (size_t i = 0; i < plan->metric_count; i++)
        if (plan->metrics[i].depends_on_caches) find_further_schedule(plan, &plan->metrics[i]);
}

CUptiResult plan_make(struct plan *plan, uint32_t device) {
    void *catalog = NULL;
    CUptiResult result = catalog_open(&catalog, device, device_available_counters(device));
    if (result != CUPTI_SUCCESS) return result;
    plan->device = device;
    TEXT_BUFFER(name, MAX_METRIC_NAME);
    for (const char *list = host->settings->metrics; next_in_list(&list, &name);) {
        const struct nvprof_metric *metric = nvprof_metric_named(name.bytes);
        if (metric)
            add_nvprof_metric(plan, catalog, metric);
        else
            add_perfworks_metric(plan, catalog, &name);
    }
    plan->schedule_count = 1;
    if (plan->metric_count) result = schedule_together(plan, WHOLE_SCHEDULE);
    catalog_close(catalog);
    if (result != CUPTI_SUCCESS || !plan->metric_count) return result;
    const struct schedule *whole = &plan->schedules[WHOLE_SCHEDULE];
    size_t aid_count = whole->passes == 1 || has_memory_counter(whole) ? MAX_AIDS : 1;
    for (size_t i = 0; i < aid_count; i++) try_aid(plan, AIDS[i]);
    if (whole->passes > 1) add_further_schedules(plan);
    return CUPTI_SUCCESS;
}

static uint64_t value_bits(const struct planned_metric *metric, const struct schedule *schedule,
                           const double *values) {
    double value = 0;
    for (size_t i = 0; i < metric->term_count; i++)
        value += metric->factors[i] * values[schedule_find(schedule, metric->counters[i])];
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

void plan_record(const struct plan *plan, struct measurement launch, uint64_t time_us,
                 const double *values) {
    bool is_whole = launch.schedule == WHOLE_SCHEDULE;
    for (size_t i = 0; i < plan->metric_count; i++) {
        const struct planned_metric *metric = &plan->metrics[i];
        if (!is_whole && metric->schedule != launch.schedule) continue;
        uint64_t bits = value_bits(metric, &plan->schedules[launch.schedule], values);
        if (metric->depends_on_caches && plan->schedules[WHOLE_SCHEDULE].passes > 1)
            gpu_file_add(RECORD(EBS_RECORD_GPU_CACHE_METRIC, time_us, plan->device, launch.kernel,
                                metric->number, bits, launch.threads, is_whole));
        else
            gpu_file_add(RECORD(EBS_RECORD_GPU_METRIC, time_us, plan->device, launch.kernel,
                                metric->number, bits));
    }
}
