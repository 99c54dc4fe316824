#include "runtime/gpu/cuda/counters.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "runtime/gpu/cuda/gate.h"
#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/gpu/cuda/meter.h"
#include "runtime/gpu/cuda/plugin.h"
#include "runtime/gpu/cuda/series.h"
#include "runtime/gpu/cuda/turns.h"
#include "runtime/system/system.h"

enum { PATIENCE_MS = 2000, DESTROY_PATIENCE_MS = 60000 };

/* What a call's entry leaves for its exit. */
enum passage { PASSED_BY, IN_GATE, IN_SERIES };

/* Measuring waits for the GPU, which would ruin a capture on any thread. */
static _Atomic int captures;
static _Atomic bool has_ended;

/* Guarded by the closed gate. */
static const struct plan *joined_plan;
static struct measurement joined;

bool counters_start(void) {
    if (!libraries_load_range_api()) return false;
    turns_start();
    TEXT_BUFFER(limit, 24);
    text_add(&limit, "%lu", host->settings->launches);
    gpu_file_lock();
    gpu_file_define("gpu-launch-limit", limit.bytes);
    gpu_file_unlock();
    return true;
}

static bool launches_one_kernel(const char *function) {
    return after_prefix(function, "cuLaunchKernel") ||
           (after_prefix(function, "cuLaunchCooperativeKernel") && !strstr(function, "Multi"));
}

static bool begins_capture(const char *function) {
    return after_prefix(function, "cuStreamBeginCapture");
}

static bool ends_capture(const char *function) {
    return after_prefix(function, "cuStreamEndCapture");
}

static bool may_destroy_context(const char *function) {
    return after_prefix(function, "cuCtxDestroy") ||
           after_prefix(function, "cuDevicePrimaryCtxReset") ||
           after_prefix(function, "cuDevicePrimaryCtxRelease");
}

/* A series must end before these: graphs break it, and its end waits for every stream, which the
 * others can hold up until the program goes on. */
bool counters_watch(const char *function) {
    static const char *const others[] = {
        "cuCtxWaitEvent",      "cuGraphInstantiate", "cuGraphUpload", "cuLaunchHostFunc",
        "cuStreamAddCallback", "cuStreamBatchMemOp", "cuStreamWait",  "cuWaitExternalSemaphores"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (after_prefix(function, others[i])) return true;
    return begins_capture(function) || ends_capture(function) || may_destroy_context(function);
}

struct shape {
    uint64_t threads;
    CUstream stream;
};

/* The other calls that launch one kernel have their parameters in cuLaunchKernel's order. */
static struct shape shape_of(const CUpti_CallbackData *call) {
    /* clang-format off */
#define SHAPE(of)                                                                                  \
    (struct shape){(uint64_t)(of)->gridDimX * (of)->gridDimY * (of)->gridDimZ *                    \
                   (of)->blockDimX * (of)->blockDimY * (of)->blockDimZ, (of)->hStream}
    /* clang-format on */
    if (!after_prefix(call->functionName, "cuLaunchKernelEx"))
        return SHAPE((const cuLaunchKernel_params *)call->functionParams);
    const CUlaunchConfig *config = ((const cuLaunchKernelEx_params *)call->functionParams)->config;
    return config ? SHAPE(config) : (struct shape){0};
}

static struct launch_ids ids_of(const CUpti_CallbackData *call) {
    struct launch_ids ids = {.context = call->contextUid, .correlation = call->correlationId};
    bool is_per_thread = strstr(call->functionName, "_ptsz");
    cupti.GetStreamIdEx(call->context, shape_of(call).stream, is_per_thread, &ids.stream);
    return ids;
}

static bool may_measure(void) { return !captures && !has_ended; }

static struct measurement take_turn(const CUpti_CallbackData *call) {
    if (!may_measure() || !call->symbolName || !launches_one_kernel(call->functionName))
        return (struct measurement){.role = OUTSIDER};
    return turn_take(call->symbolName, call->context, shape_of(call).threads);
}

/* If it joins the series, it leaves the gate closed. */
static enum passage pass_alone(const CUpti_CallbackData *call, struct measurement launch) {
    gate_close(UINT_MAX);
    bool is_alone = gate_wait_for_calls(PATIENCE_MS);
    turn_confirm(&launch);
    if (is_alone && may_measure() && launch.role != OUTSIDER &&
        (joined_plan = series_join(&launch, ids_of(call)))) {
        joined = launch;
        return IN_SERIES;
    }
    turn_finish(launch, 0);
    series_end();
    bool has_entered = gate_enter();
    gate_open();
    return has_entered ? IN_GATE : PASSED_BY;
}

static enum passage on_entry(const CUpti_CallbackData *call) {
    if (gate_is_mine()) return PASSED_BY; /* the call is CUPTI's */
    if (!counters_watch(call->functionName)) {
        host->record_launch(call->correlationId);
    } else if (may_destroy_context(call->functionName)) {
        /* Later, CUDA holds locks that the collector might need to end the series. */
        if (series_is_open()) counters_leave(NULL);
        return PASSED_BY;
    }
    struct measurement launch = take_turn(call);
    if (launch.role != MEASURED && gate_enter()) {
        if (!series_is_open() || after_prefix(call->functionName, "cuMem")) return IN_GATE;
        gate_leave();
    }
    return pass_alone(call, launch);
}

static void follow_capture(const char *function, CUresult result) {
    if (begins_capture(function) && result == CUDA_SUCCESS) captures++;
    if (ends_capture(function) &&
        (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
         result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED))
        captures--;
}

static void on_exit_from(const CUpti_CallbackData *call) {
    CUresult result = *(const CUresult *)call->functionReturnValue;
    follow_capture(call->functionName, result);
    if (*call->correlationData == IN_GATE) gate_leave();
    if (*call->correlationData != IN_SERIES) return;
    series_launched(result == CUDA_SUCCESS);
    turn_finish(joined, result == CUDA_SUCCESS ? joined_plan->schedule_count : 0);
    gate_open();
}

void counters_on_call(const CUpti_CallbackData *call) {
    int saved_errno = errno;
    if (call->callbackSite == CUPTI_API_ENTER)
        *call->correlationData = on_entry(call);
    else
        on_exit_from(call);
    errno = saved_errno;
}

void counters_leave(CUcontext context) {
    if (gate_is_mine()) return;
    gate_close(UINT_MAX);
    gate_wait_for_calls(DESTROY_PATIENCE_MS);
    series_end();
    meter_leave(context);
    gate_open();
}

void counters_collect(bool must) {
    unsigned patience_ms = must ? PATIENCE_MS : 0;
    if (!series_is_open() || !gate_close(patience_ms)) return;
    if (gate_wait_for_calls(patience_ms) || must) series_end();
    gate_open();
}

void counters_end(void) {
    has_ended = true;
    counters_collect(true);
    gpu_file_lock();
    gpu_file_add_loss(EBS_GPU_LOST_OPERATIONS, series_unrecorded());
    gpu_file_unlock();
    turns_check_filter();
}
