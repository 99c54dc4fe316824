/* The stand-in's range profiler. A counter gives 100 times the number of launches measured so far,
 * and a share of the peak is 90 if the kernel is named after its unit, such as dram, or else 5.
 * STAND_IN_NO_PERMISSION makes it refuse to start. */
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
                              "sm__issue_active",
                              "sm__pipe_fp64_cycles_active",
                              "dram__throughput",
                              "sm__throughput",
                              "gpu__compute_memory_throughput"};
static const char *ENDINGS[] = {".sum", ".avg.pct_of_peak_sustained_active", OF_PEAK};
enum { THROUGHPUTS = 3 }; /* the last of the bases */

static const void *enabled;
static const char *measured;
static bool is_started;
static size_t launches, passes;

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

/* One of the aids would take another pass. */
static void schedule(const struct ProfilerHostConfigAddMetrics *request) {
    passes = 2;
    for (size_t i = 0; i < request->count; i++) passes += !!strstr(request->names[i], "fp64");
}

static double value_of(const char *name) {
    if (strstr(name, "time_duration")) return 500000;
    if (strstr(name, OF_PEAK)) return strncmp(name, measured, strlen(measured)) == 0 ? 90 : 5;
    return 100.0 * (double)launches;
}

int stand_in_measure(const void *context, const char *kernel) {
    if (!is_started) return false;
    forbid(context != enabled || measured, "a measured launch does not run alone");
    measured = kernel;
    launches++;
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
DOES(ProfilerHostGetConfigImage, )
DOES(ProfilerHostGetNumOfPasses, request->passes = passes)
DOES(ProfilerHostEvaluateToGpuValues, for (size_t i = 0; i < request->count; i++) request->values[i] = value_of(request->names[i]))
DOES(RangeProfilerEnable, forbid(enabled, "two contexts measured at once"), enabled = request->profiler = request->context)
DOES(RangeProfilerDisable, enabled = NULL)
DOES(RangeProfilerGetCounterDataSize, request->data_size = 1)
DOES(RangeProfilerCounterDataImageInitialize, measured = NULL)
DOES(RangeProfilerSetConfig, )
DOES(RangeProfilerStart, if (getenv("STAND_IN_NO_PERMISSION")) return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES; is_started = true)
DOES(RangeProfilerStop, is_started = false, request->is_complete = true)
DOES(RangeProfilerDecodeData, )
DOES(RangeProfilerGetCounterDataInfo, request->ranges = !!measured)
/* clang-format on */
