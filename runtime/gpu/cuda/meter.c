#include "runtime/gpu/cuda/meter.h"

#include <stdlib.h>

#include "runtime/gpu/cuda/devices.h"

static struct meter {
    struct meter *next;
    uint32_t device;
    bool has_failed;
    CUcontext context;         /* a GPU serves one at a time */
    void *profiler;            /* CUPTI's, for that context */
    struct schedule *schedule; /* that the profiler and `data` are ready for */
    uint8_t *data;
    size_t data_size;
    struct plan plan;
} * meters;

static void disable(struct meter *meter) {
    if (meter->profiler) RANGE_CALL(RangeProfilerDisable, .profiler = meter->profiler);
    meter->profiler = meter->context = NULL;
}

static void give_up(struct meter *meter, CUptiResult result) {
    disable(meter);
    device_release(meter->device);
    meter->has_failed = true;
    if (result != CUPTI_SUCCESS) explain_failure("some GPU kernels have no counters", result);
}

static struct meter *meter_of(CUcontext context) {
    uint32_t device = 0;
    cupti.GetDeviceId(context, &device);
    struct meter *meter = meters;
    while (meter && meter->device != device) meter = meter->next;
    if (meter || !(meter = calloc(1, sizeof *meter))) return meter;
    meter->device = device;
    meter->next = meters;
    meters = meter;
    libraries_load_helper(true);
    CUptiResult result = device_claim(device, context);
    if (result == CUPTI_SUCCESS) result = plan_make(&meter->plan, device);
    if (result != CUPTI_SUCCESS || !meter->plan.metric_count) give_up(meter, result);
    return meter;
}

static size_t room_for_ranges(const struct schedule *schedule) {
    return schedule->passes > 1 ? 1 : MAX_RANGES;
}

/* It stays enabled between launches: enabling takes 0.2 s, and costs other launches nothing. But
 * it keeps its first schedule, and runs a kernel wrongly if it is given another. */
static CUptiResult enable(struct meter *meter, CUcontext context, struct schedule *schedule) {
    disable(meter);
    struct RangeProfilerEnable request = REQUEST(RangeProfilerEnable, .context = context);
    CUptiResult result = range_api.RangeProfilerEnable(&request);
    if (result != CUPTI_SUCCESS) return result;
    meter->context = context;
    meter->profiler = request.profiler;
    meter->schedule = schedule;
    struct RangeProfilerGetCounterDataSize size =
        REQUEST(RangeProfilerGetCounterDataSize, .profiler = meter->profiler,
                .names = schedule->counters, .count = schedule->counter_count,
                .ranges = room_for_ranges(schedule), .nodes = room_for_ranges(schedule));
    result = range_api.RangeProfilerGetCounterDataSize(&size);
    if (result != CUPTI_SUCCESS) return result;
    free(meter->data);
    meter->data = calloc(1, meter->data_size = size.data_size);
    return meter->data ? CUPTI_SUCCESS : CUPTI_ERROR_OUT_OF_MEMORY;
}

/* Under kernel replay, CUPTI sets the counters up anew for each launch, even for one pass. */
static CUptiResult start(struct meter *meter) {
    const struct schedule *schedule = meter->schedule;
    CUptiResult result =
        RANGE_CALL(RangeProfilerCounterDataImageInitialize, .profiler = meter->profiler,
                   .data_size = meter->data_size, .data = meter->data);
    if (result == CUPTI_SUCCESS)
        result = RANGE_CALL(
            RangeProfilerSetConfig, .profiler = meter->profiler,
            .config_size = schedule->config_size, .config = schedule->config,
            .data_size = meter->data_size, .data = meter->data, .range = CUPTI_AutoRange,
            .replay = schedule->passes > 1 ? CUPTI_KernelReplay : CUPTI_UserReplay,
            .ranges = room_for_ranges(schedule), .levels = 1, .first_level = 1, .level = 1);
    return result == CUPTI_SUCCESS ? RANGE_CALL(RangeProfilerStart, .profiler = meter->profiler)
                                   : result;
}

struct meter *meter_start(struct measurement *launch) {
    CUcontext context = launch->context;
    struct meter *meter = meter_of(context);
    if (!meter || meter->has_failed || launch->schedule >= meter->plan.schedule_count) return NULL;
    struct schedule *schedule = &meter->plan.schedules[launch->schedule];
    bool is_ready = meter->context == context && meter->schedule == schedule;
    if (!is_ready && launch->schedule != WHOLE_SCHEDULE) launch->role = REHEARSAL;
    CUptiResult result = is_ready ? CUPTI_SUCCESS : enable(meter, context, schedule);
    if (result == CUPTI_SUCCESS) result = start(meter);
    if (result != CUPTI_SUCCESS) give_up(meter, result);
    return meter->has_failed ? NULL : meter;
}

long meter_stop(struct meter *meter) {
    struct RangeProfilerStop stop = REQUEST(RangeProfilerStop, .profiler = meter->profiler);
    struct RangeProfilerGetCounterDataInfo info = REQUEST(
        RangeProfilerGetCounterDataInfo, .data = meter->data, .data_size = meter->data_size);
    CUptiResult result = range_api.RangeProfilerStop(&stop);
    if (result == CUPTI_SUCCESS)
        result = RANGE_CALL(RangeProfilerDecodeData, .profiler = meter->profiler);
    if (result == CUPTI_SUCCESS) result = range_api.RangeProfilerGetCounterDataInfo(&info);
    if (result == CUPTI_SUCCESS) return stop.is_complete ? (long)info.ranges : 0;
    give_up(meter, result);
    return -1;
}

bool meter_read(struct meter *meter, size_t range, double *values) {
    struct schedule *schedule = meter->schedule;
    CUptiResult result =
        RANGE_CALL(ProfilerHostEvaluateToGpuValues, .catalog = schedule->catalog,
                   .data = meter->data, .data_size = meter->data_size, .range = range,
                   .names = schedule->counters, .count = schedule->counter_count, .values = values);
    if (result != CUPTI_SUCCESS && !meter->has_failed) give_up(meter, result);
    return result == CUPTI_SUCCESS;
}

const struct plan *meter_plan(const struct meter *meter) { return &meter->plan; }

void meter_leave(CUcontext context) {
    for (struct meter *meter = meters; meter; meter = meter->next)
        if (meter->context == context) disable(meter);
}
