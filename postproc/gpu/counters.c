#include "postproc/gpu/counters.h"

#include "postproc/gpu/gpu_report.h"
#include "postproc/symbols/demangle.h"

#include <string.h>

/* In percent of the peak. */
static const double BUSY = 60, CLEAR_LEAD = 10;

#define OF_PEAK ".avg.pct_of_peak_sustained_elapsed"

/* The first of each side takes in all of its parts. */
static const struct unit {
    const char *counter, *name;
} MEMORY[] = {{"gpu__compute_memory_throughput", "all memory"},
              {"gpu__dram_throughput", "DRAM"},
              {"dram__throughput", "DRAM"},
              {"lts__throughput", "L2"},
              {"lts__t_sectors", "L2"},
              {"l1tex__throughput", "L1"},
              {0}},
  ARITHMETIC[] = {{"sm__throughput", "all arithmetic"},
                  {"sm__issue_active", "issuing instructions"},
                  {"sm__inst_executed", "issuing instructions"},
                  {"sm__pipe_fp64_cycles_active", "double precision"},
                  {"sm__pipe_tensor_cycles_active", "tensor cores"},
                  {0}};

static void clear_kernel(void *data) {
    struct counted_kernel *kernel = data;
    g_free(kernel->device);
    g_free(kernel->name);
    table_clear(&kernel->metrics);
}

static struct counted_kernel *kernel_of(struct table *kernels, const struct gpu_trace *trace,
                                        uint32_t device, uint32_t name_number) {
    const struct gpu_definitions *definitions = &trace->definitions;
    g_autoptr(GString) name = g_string_new(NULL);
    demangle(name, gpu_definition(definitions, DEFINED_NAME, name_number)->name);
    g_autofree char *label = g_strdup_printf(
        "%s (%u)", gpu_definition(definitions, DEFINED_DEVICE, device)->name, device);
    struct counted_kernel *kernel =
        TABLE_ROW(kernels, struct counted_kernel, g_quark_from_string(label),
                  g_quark_from_string(name->str), 0);
    if (kernel->name) return kernel;
    kernel->device = g_steal_pointer(&label);
    kernel->name = g_strdup(name->str);
    table_init(&kernel->metrics, sizeof(struct kernel_metric));
    return kernel;
}

static void add_trace(struct table *kernels, const struct gpu_trace *trace) {
    FOR_EACH(const struct trace_metric, row, trace->readings.metrics.rows) {
        struct counted_kernel *kernel = kernel_of(kernels, trace, row->device, row->kernel);
        const struct definition *definition =
            gpu_definition(&trace->definitions, DEFINED_METRIC, row->metric);
        struct kernel_metric *metric =
            TABLE_ROW(&kernel->metrics, struct kernel_metric, 0,
                      g_quark_from_string(definition->name), .definition = definition);
        spread_add(&metric->spread, row->spread);
        metric->stirred += row->stirred;
        kernel->measured = MAX(kernel->measured, metric->spread.count);
    }
    FOR_EACH(const struct trace_work, row, trace->work.rows) {
        if (row->type == EBS_RECORD_GPU_KERNEL)
            kernel_of(kernels, trace, row->device, row->detail)->launches += row->work.count;
    }
}

static int longest_first(const void *left, const void *right) {
    const struct counted_kernel *a = left, *b = right;
    return DESCENDING(a->timed.ns, b->timed.ns);
}

GArray *counted_kernels(const struct gpu_profile *counted, const struct gpu_profile *timed) {
    struct table all;
    table_init(&all, sizeof(struct counted_kernel));
    FOR_EACH(const struct gpu_trace, trace, counted->traces) add_trace(&all, trace);
    g_autoptr(GHashTable) times = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(struct activity, activity, timed->activities)
    g_hash_table_insert(times, (char *)activity->name, &activity->work);

    GArray *kernels = g_array_new(FALSE, FALSE, sizeof(struct counted_kernel));
    g_array_set_clear_func(kernels, clear_kernel);
    FOR_EACH(struct counted_kernel, kernel, all.rows) {
        const struct work *work = g_hash_table_lookup(times, kernel->name);
        if (work) kernel->timed = *work;
        if (gpu_name_is_selected(counted->cpu->selection, kernel->name))
            g_array_append_vals(kernels, kernel, 1);
        else
            clear_kernel(kernel);
    }
    table_clear(&all);
    g_array_sort(kernels, longest_first);
    return kernels;
}

static const struct kernel_metric *share_of_peak(const struct counted_kernel *kernel,
                                                 const struct unit *unit) {
    g_autofree char *name = g_strconcat(unit->counter, OF_PEAK, NULL);
    FOR_EACH(const struct kernel_metric, metric, kernel->metrics.rows) {
        if (strcmp(metric->definition->name, name) == 0) return metric;
    }
    return NULL;
}

static double highest_share(const struct counted_kernel *kernel, const struct unit *units,
                            uint64_t *stirred) {
    double highest = NAN;
    for (; units->counter; units++) {
        const struct kernel_metric *metric = share_of_peak(kernel, units);
        if (!metric) continue;
        highest = fmax(highest, spread_mean(metric->spread));
        *stirred = MAX(*stirred, metric->stirred);
    }
    return highest;
}

struct bound kernel_bound(const struct counted_kernel *kernel) {
    struct bound bound = {0};
    bound.memory = highest_share(kernel, MEMORY, &bound.stirred);
    bound.arithmetic = highest_share(kernel, ARITHMETIC, &bound.stirred);
    /* A side that was not measured may be at its peak. */
    double enough = isnan(bound.memory + bound.arithmetic) ? 100 - CLEAR_LEAD : BUSY;
    if (bound.memory >= BUSY && bound.arithmetic >= BUSY &&
        fabs(bound.memory - bound.arithmetic) < CLEAR_LEAD)
        bound.verdict = "both";
    else if (fmax(bound.memory, bound.arithmetic) >= enough)
        bound.verdict = fmax(bound.memory, 0) > fmax(bound.arithmetic, 0) ? "memory" : "arithmetic";
    else if (share_of_peak(kernel, MEMORY) && share_of_peak(kernel, ARITHMETIC))
        bound.verdict = "latency";
    return bound;
}

static void append_units(GString *out, const struct counted_kernel *kernel,
                         const struct unit *units) {
    for (const struct unit *unit = units; unit->counter; unit++) {
        if (!share_of_peak(kernel, unit) || strstr(out->str, unit->name)) continue;
        g_string_append_printf(out, "%s%s", out->len ? ", " : "", unit->name);
        if (unit == units) return;
    }
}

char *bound_units(const struct counted_kernel *kernel) {
    GString *names = g_string_new(NULL);
    append_units(names, kernel, MEMORY);
    append_units(names, kernel, ARITHMETIC);
    return g_string_free(names, !names->len);
}

static bool asked_for_counters(const struct run *run) {
    return def_setting(run->def, "TAU_GPU_METRICS");
}

static bool are_a_pair(const struct run *run, const struct run *other) {
    return asked_for_counters(run) != asked_for_counters(other) &&
           runs_agree_on(run, other, "executable");
}

struct run *traces_open_pair(struct traces *traces, struct run **counted) {
    traces_find(traces);
    struct run *run = traces->runs->pdata[traces->runs->len - 1], *other = NULL;
    for (size_t i = 0; i < traces->runs->len; i++)
        if (strcmp(run_directory(traces->runs->pdata[i]), run_directory(run)) != 0)
            other = traces->runs->pdata[i];
    *counted = NULL;
    if (other && !traces->run_id && are_a_pair(run, other)) {
        run_load(*counted = asked_for_counters(run) ? run : other);
        if (*counted == run) run = other;
    } else {
        run = runs_choose(traces->runs, traces->run_id);
    }
    run_load(run);
    return run;
}
