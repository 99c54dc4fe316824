/* The stand-in's range profiler. A counter gives 100 times the number of launches measured so far,
 * and a share of the peak is 80 if the kernel is named after its unit, such as dram, or else 5.
 * Counts of instructions take a pass of their own, and so do L2's counters if STAND_IN_L2_APART is
 * set. Replay adds a million to L2's misses, and so does a restart for the next launch.
 * STAND_IN_NO_PERMISSION is the first launch that it refuses to measure. A copy of 13 bytes takes
 * a range, as if the driver made it with a kernel. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/gpu/cuda/range_api.h"
#include "tests/gpu/programs/stand_in.h"

#define OF_PEAK ".avg.pct_of_peak_sustained_elapsed"
#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char *BASES[] = {"gpu__time_duration",
                              "sm__warps_active",
                              "smsp__warps_launched",
                              "smsp__sass_thread_inst_executed_op_fadd_pred_on",
                              "smsp__sass_thread_inst_executed_op_fmul_pred_on",
                              "smsp__sass_thread_inst_executed_op_ffma_pred_on",
                              "lts__t_sectors_op_read_lookup_miss",
                              "sm__inst_executed",
                              "sm__pipe_fp64_cycles_active",
                              "dram__throughput",
                              "sm__throughput",
                              "gpu__compute_memory_throughput"};
static const char *ENDINGS[] = {".sum", ".avg.pct_of_peak_sustained_active", OF_PEAK};
enum { THROUGHPUTS = 3 }; /* the last of the bases */

static const void *enabled, *config;
static struct range {
    const char *kernel;
    size_t launch;
} ranges[100];
static size_t range_count, range_room;
static bool is_started, is_replaying;
static size_t launches, passes, passes_set, counters_set, launches_at_start = SIZE_MAX - 1;

static void forbid(bool condition, const char *what) {
    if (condition) fprintf(stderr, "stand-in: %s\n", what), abort();
}

static CUptiResult describe(struct ProfilerHostGetMetricProperties *request) {
    size_t length = strcspn(request->name, ".");
    for (size_t i = 0; i < COUNT(BASES); i++) {
        if (strlen(BASES[i]) != length || strncmp(BASES[i], request->name, length) != 0) continue;
        request->type = i + THROUGHPUTS < COUNT(BASES) ? METRIC_COUNTER : METRIC_THROUGHPUT;
        request->description = "what it means";
        request->unit = "unit";
        return CUPTI_SUCCESS;
    }
    return CUPTI_ERROR_INVALID_METRIC_NAME;
}

static bool asks_for(const struct ProfilerHostConfigAddMetrics *request, const char *word) {
    for (size_t i = 0; i < request->count; i++)
        if (strstr(request->names[i], word)) return true;
    return false;
}

/* One of the aids would take another pass, and the whole throughputs take two. */
static void schedule(const struct ProfilerHostConfigAddMetrics *request) {
    passes =
        1 + asks_for(request, "sass") + asks_for(request, "fp64") +
        asks_for(request, "sm__throughput") +
        (getenv("STAND_IN_L2_APART") && asks_for(request, "lts__") && asks_for(request, "sm__"));
}

static double value_of(const char *name, struct range range) {
    if (strstr(name, "time_duration")) return 500000;
    if (strstr(name, OF_PEAK))
        return strncmp(name, range.kernel, strlen(range.kernel)) == 0 ? 80 : 5;
    bool is_stirred = passes_set > 1 || range.launch == launches_at_start + 1;
    return 100.0 * (double)range.launch + (is_stirred && strstr(name, "lookup_miss") ? 1e6 : 0);
}

int stand_in_measure(const void *context, const char *kernel) {
    if (!is_started) return false;
    forbid(context != enabled || strstr(kernel, "nccl") == kernel || !strcmp(kernel, "capture"),
           "the profiler runs at the wrong time");
    forbid(is_replaying && range_count, "a replayed launch does not run alone");
    launches++;
    if (range_count < range_room) ranges[range_count++] = (struct range){kernel, launches};
    return true;
}

/* clang-format off */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define DOES(name, ...) CUptiResult cupti##name(struct name *request) { __VA_ARGS__; return CUPTI_SUCCESS; } /* NOLINT */
DOES(DeviceGetChipName, request->chip = "GS100")
DOES(ProfilerHostInitialize, request->catalog = BASES)
DOES(ProfilerHostDeinitialize, )
DOES(ProfilerHostGetBaseMetrics, request->names = BASES, request->count = request->type == METRIC_COUNTER ? COUNT(BASES) : 0)
DOES(ProfilerHostGetSubMetrics, request->names = ENDINGS, request->count = COUNT(ENDINGS))
DOES(ProfilerHostGetMetricProperties, if (describe(request)) return describe(request))
DOES(ProfilerHostConfigAddMetrics, schedule(request))
DOES(ProfilerHostGetConfigImageSize, request->config_size = 1)
DOES(ProfilerHostGetConfigImage, *request->config = passes)
DOES(ProfilerHostGetNumOfPasses, request->passes = passes)
DOES(ProfilerHostEvaluateToGpuValues, forbid(request->count != counters_set, "data laid out for other counters"); for (size_t i = 0; i < request->count; i++) request->values[i] = value_of(request->names[i], ranges[request->range]))
DOES(RangeProfilerEnable, forbid(enabled, "two contexts measured at once"), launches_at_start = launches ? launches : launches_at_start, enabled = request->profiler = request->context, puts("enabled"))
DOES(RangeProfilerDisable, forbid(is_started, "disabled while it runs"), enabled = config = NULL)
DOES(RangeProfilerGetCounterDataSize, request->data_size = 1, counters_set = request->count)
DOES(RangeProfilerCounterDataImageInitialize, range_count = 0)
DOES(RangeProfilerSetConfig, forbid(config && config != request->config, "a second schedule"), config = request->config, passes_set = *request->config, range_room = request->ranges, is_replaying = request->replay == CUPTI_KernelReplay)
DOES(RangeProfilerStart, if (getenv("STAND_IN_NO_PERMISSION") && launches >= strtoul(getenv("STAND_IN_NO_PERMISSION"), NULL, 10) - 1) return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES; is_started = true, puts("started"))
DOES(RangeProfilerStop, is_started = false, request->is_complete = is_replaying || passes_set == 1)
DOES(RangeProfilerDecodeData, )
DOES(RangeProfilerGetCounterDataInfo, request->ranges = range_count)
/* clang-format on */
