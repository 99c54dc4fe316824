#include "postproc/gpu/time_window.h"

static int by_reason(const void *left, const void *right) {
    return (int)((const struct trace_samples *)left)->reason -
           (int)((const struct trace_samples *)right)->reason;
}

static struct kernel_time *time_of(struct table *times, uint32_t device, const char *symbol) {
    return TABLE_ROW(times, struct kernel_time, device, g_quark_from_string(symbol), 0);
}

void select_gpu_samples(struct gpu_trace *trace, const GArray *kernel_times) {
    const struct gpu_definitions *definitions = &trace->definitions;
    struct table times;
    table_init(&times, sizeof(struct kernel_time));
    FOR_EACH(const struct kernel_time, kernel, kernel_times) {
        const char *symbols[] = {gpu_definition(definitions, DEFINED_NAME, kernel->name)->name,
                                 NULL};
        for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
            struct kernel_time *sum = time_of(&times, kernel->device, symbols[i]);
            sum->selected_ns += kernel->selected_ns;
            sum->all_ns += kernel->all_ns;
        }
    }
    /* So that remainders stay with their reason: some reasons repeat others, and are dropped. */
    g_array_sort(trace->samples.rows, by_reason);
    FOR_EACH(struct trace_samples, samples, trace->samples.rows) {
        const char *symbol = gpu_definition(definitions, DEFINED_FUNCTION, samples->function)->name;
        struct kernel_time *time = time_of(&times, samples->device, symbol);
        if (!time->all_ns) time = time_of(&times, samples->device, NULL);
        double share =
            time->carry + (double)samples->count * time->selected_ns / MAX(1, time->all_ns);
        samples->count = (uint64_t)(share + 0.5);
        time->carry = share - (double)samples->count;
    }
    table_clear(&times);
}
