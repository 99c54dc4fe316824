#include "runtime/gpu/metric_names.h"

#include <string.h>

#include "runtime/settings/spelling.h"

/* clang-format off */
#define METRIC(name, description, ...) {name, false, description, {__VA_ARGS__}}
#define EVENT(name, description, counter) {name, true, description, {{1, counter}}}
#define BY_THREADS(kind) "smsp__sass_thread_inst_executed_op_" kind "_pred_on.sum"
#define FLOPS(name, precision, letter)                                                             \
    METRIC(name, "Floating Point Operations(" precision " Precision)",                             \
           {1, BY_THREADS(letter "add")}, {1, BY_THREADS(letter "mul")}, {2, BY_THREADS(letter "fma")}), \
    METRIC(name "_add", "Floating Point Operations(" precision " Precision Add)", {1, BY_THREADS(letter "add")}), \
    METRIC(name "_mul", "Floating Point Operations(" precision " Precision Mul)", {1, BY_THREADS(letter "mul")}), \
    METRIC(name "_fma", "Floating Point Operations(" precision " Precision FMA)", {1, BY_THREADS(letter "fma")})
#define L2_MISSES(access)                                                                          \
    EVENT("l2_subp0_" access "_sector_misses", "L2 " access " misses: the device's total, not one slice's", \
          "lts__t_sectors_op_" access "_lookup_miss.sum"),                                         \
    EVENT("l2_subp1_" access "_sector_misses", "L2 " access " misses: the device's total, not one slice's", \
          "lts__t_sectors_op_" access "_lookup_miss.sum"),                                         \
    EVENT("l2_" access "_sector_misses", "L2 " access " misses", "lts__t_sectors_op_" access "_lookup_miss.sum")

const struct nvprof_metric nvprof_metrics[] = {
    METRIC("achieved_occupancy", "Achieved Occupancy", {0.01, "sm__warps_active.avg.pct_of_peak_sustained_active"}),
    METRIC("ipc", "Executed IPC", {1, "sm__inst_executed.avg.per_cycle_active"}),
    METRIC("executed_ipc", "Executed IPC", {1, "sm__inst_executed.avg.per_cycle_active"}),
    METRIC("issued_ipc", "Issued IPC", {1, "sm__inst_issued.avg.per_cycle_active"}),
    METRIC("sm_efficiency", "Multiprocessor Activity (%)", {1, "sm__cycles_active.avg.pct_of_peak_sustained_elapsed"}),
    METRIC("warp_execution_efficiency", "Warp Execution Efficiency (%)", {100.0 / 32, "smsp__thread_inst_executed_per_inst_executed.ratio"}),
    METRIC("branch_efficiency", "Branch Efficiency (%)", {1, "smsp__sass_average_branch_targets_threads_uniform.pct"}),
    METRIC("eligible_warps_per_cycle", "Eligible Warps Per Active Cycle", {1, "smsp__warps_eligible.sum.per_cycle_active"}),
    METRIC("inst_executed", "Instructions Executed", {1, "smsp__inst_executed.sum"}),
    METRIC("inst_issued", "Instructions Issued", {1, "smsp__inst_issued.sum"}),
    METRIC("inst_fp_32", "FP Instructions(Single)", {1, BY_THREADS("fp32")}),
    METRIC("inst_fp_64", "FP Instructions(Double)", {1, BY_THREADS("fp64")}),
    METRIC("inst_integer", "Integer Instructions", {1, BY_THREADS("integer")}),
    METRIC("inst_control", "Control-Flow Instructions", {1, BY_THREADS("control")}),
    FLOPS("flop_count_sp", "Single", "f"),
    FLOPS("flop_count_dp", "Double", "d"),
    METRIC("dram_read_transactions", "Device Memory Read Transactions", {1, "dram__sectors_read.sum"}),
    METRIC("dram_write_transactions", "Device Memory Write Transactions", {1, "dram__sectors_write.sum"}),
    METRIC("dram_read_bytes", "Total bytes read from DRAM to L2 cache", {1, "dram__bytes_read.sum"}),
    METRIC("dram_write_bytes", "Total bytes written from L2 cache to DRAM", {1, "dram__bytes_write.sum"}),
    METRIC("dram_read_throughput", "Device Memory Read Throughput (GB/s)", {1e-9, "dram__bytes_read.sum.per_second"}),
    METRIC("dram_write_throughput", "Device Memory Write Throughput (GB/s)", {1e-9, "dram__bytes_write.sum.per_second"}),
    METRIC("dram_throughput", "Device Memory Throughput (GB/s)", {1e-9, "dram__bytes_read.sum.per_second"}, {1e-9, "dram__bytes_write.sum.per_second"}),
    METRIC("gld_transactions", "Global Load Transactions", {1, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"}),
    METRIC("gst_transactions", "Global Store Transactions", {1, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"}),
    METRIC("gld_throughput", "Global Load Throughput (GB/s)", {1e-9, "l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum.per_second"}),
    METRIC("gst_throughput", "Global Store Throughput (GB/s)", {1e-9, "l1tex__t_bytes_pipe_lsu_mem_global_op_st.sum.per_second"}),
    METRIC("gld_efficiency", "Global Memory Load Efficiency (%)", {1, "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct"}),
    METRIC("gst_efficiency", "Global Memory Store Efficiency (%)", {1, "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct"}),
    METRIC("shared_load_transactions", "Shared Load Transactions", {1, "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"}),
    METRIC("shared_store_transactions", "Shared Store Transactions", {1, "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum"}),
    EVENT("warps_launched", "Warps launched", "smsp__warps_launched.sum"),
    EVENT("sm_cta_launched", "Thread blocks launched", "sm__ctas_launched.sum"),
    EVENT("active_cycles", "Cycles with an active warp, over all multiprocessors", "sm__cycles_active.sum"),
    EVENT("elapsed_cycles_sm", "Elapsed cycles, over all multiprocessors", "sm__cycles_elapsed.sum"),
    L2_MISSES("read"),
    L2_MISSES("write"),
    {0},
};
/* clang-format on */

const struct nvprof_metric *nvprof_metric_named(const char *name) {
    const struct nvprof_metric *metric = nvprof_metrics;
    while (metric->name && strcmp(metric->name, name) != 0) metric++;
    return metric->name ? metric : NULL;
}

bool next_in_list(const char **list, struct text *name) {
    const char *at = *list + strspn(*list, ", \t");
    name->length = 0;
    for (int depth = 0; *at && (*at != ',' || depth > 0); at++) {
        depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
        if (!text_is_full(name)) name->bytes[name->length++] = *at;
    }
    while (name->length && strchr(" \t", name->bytes[name->length - 1])) name->length--;
    name->bytes[name->length] = 0;
    *list = at;
    return name->length;
}

void suggestions_offer(struct suggestions *suggestions, const char *name) {
    size_t distance =
        strstr(name, suggestions->wrong) ? 1 : edit_distance(suggestions->wrong, name);
    for (size_t i = 0; i < MAX_SUGGESTIONS && name; i++) {
        if (suggestions->names[i] && suggestions->distances[i] <= distance) continue;
        const char *displaced = suggestions->names[i];
        size_t its_distance = suggestions->distances[i];
        suggestions->names[i] = name;
        suggestions->distances[i] = distance;
        name = displaced;
        distance = its_distance;
    }
}

void suggestions_tell(const struct suggestions *suggestions, const char *prefix,
                      struct text *text) {
    for (size_t i = 0; i < MAX_SUGGESTIONS && suggestions->names[i]; i++)
        text_add(text, "%s%s%s", i ? ", " : "the nearest are ", prefix, suggestions->names[i]);
    text_add(text, "; tau_exec -gpu_metrics_list shows all");
}

bool metric_list_check(const char *list, struct text *problem) {
    TEXT_BUFFER(name, MAX_METRIC_NAME);
    size_t count = 0;
    for (; next_in_list(&list, &name); count++) {
        /* All of Perfworks' names have this, and depend on the GPU. */
        if (strstr(name.bytes, "__") || nvprof_metric_named(name.bytes)) continue;
        struct suggestions suggestions = {.wrong = name.bytes};
        for (const struct nvprof_metric *metric = nvprof_metrics; metric->name; metric++)
            suggestions_offer(&suggestions, metric->name);
        text_add(problem, "there is no GPU metric \"%s\": ", name.bytes);
        suggestions_tell(&suggestions, "", problem);
        return false;
    }
    if (count && count <= MAX_METRICS) return true;
    text_add(problem, "TAU_GPU_METRICS must name from 1 to %u metrics", MAX_METRICS);
    return false;
}
