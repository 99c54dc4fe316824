#include "runtime/gpu/cuda/counters.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/gpu/cuda/activity.h"
#include "runtime/gpu/cuda/definitions.h"
#include "runtime/gpu/cuda/gate.h"
#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/gpu/cuda/meter.h"
#include "runtime/gpu/cuda/plugin.h"
#include "runtime/gpu/metric_names.h"

enum { PATIENCE_MS = 2000, DESTROY_PATIENCE_MS = 60000 };

/* What a call's entry leaves for its exit. */
enum passage { PASSED_BY, IN_GATE, MEASURED };

/* By the number of its name, and guarded by the file's lock. */
static struct kernel {
    bool is_known;
    uint64_t launches_left;
} * kernels;
static size_t kernel_count;

/* Measuring waits for the GPU, which would ruin a capture on any thread. */
static _Atomic int captures;

static char *(*demangle)(const char *name, char *buffer, size_t *length, int *status);

/* Guarded by the closed gate. */
static struct meter *meter;
static uint64_t measured_kernel;

bool counters_start(void) {
    if (!libraries_load_range_api()) return false;
    void *library = *host->settings->kernels ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
    if (library) demangle = dlsym(library, "__cxa_demangle");
    dlerror();
    TEXT_BUFFER(limit, 24);
    text_add(&limit, "%lu", host->settings->launches);
    gpu_file_lock();
    gpu_file_define("gpu-launch-limit", limit.bytes);
    gpu_file_unlock();
    return true;
}

static bool matches_filter(const char *name) {
    TEXT_BUFFER(pattern, MAX_SETTING_LENGTH + 1);
    for (const char *list = host->settings->kernels; next_in_list(&list, &pattern);) {
        TEXT_BUFFER(anywhere, MAX_SETTING_LENGTH + 3);
        text_add(&anywhere, "*%s*", pattern.bytes);
        if (fnmatch(anywhere.bytes, name, 0) == 0) return true;
    }
    return false;
}

static bool is_wanted(const char *symbol) {
    /* They exchange data with other GPUs, which would not take part in a replay. */
    if (strstr(symbol, "nccl") || strstr(symbol, "nvshmem")) return false;
    if (!*host->settings->kernels) return true;
    char *name = demangle && after_prefix(symbol, "_Z") ? demangle(symbol, NULL, NULL, NULL) : NULL;
    bool matches = matches_filter(name ? name : symbol) || !strcmp(host->settings->kernels, symbol);
    free(name);
    return matches;
}

static bool make_room(uint64_t number) {
    if (number < kernel_count) return true;
    struct kernel *more = realloc(kernels, 2 * number * sizeof *more);
    if (!more) return false;
    memset(more + kernel_count, 0, (2 * number - kernel_count) * sizeof *more);
    kernels = more;
    kernel_count = 2 * number;
    return true;
}

/* Returns the number of the kernel's name if this launch is to be measured, and else 0. */
static uint64_t take_turn(const char *symbol) {
    gpu_file_lock();
    uint64_t number = define_name(symbol);
    struct kernel *kernel = number && make_room(number) ? &kernels[number] : NULL;
    if (kernel && !kernel->is_known)
        *kernel = (struct kernel){true, is_wanted(symbol) ? host->settings->launches : 0};
    bool has_turn = kernel && kernel->launches_left;
    if (has_turn) kernel->launches_left--;
    gpu_file_unlock();
    return has_turn ? number : 0;
}

static bool launches_one_kernel(const char *function) {
    return after_prefix(function, "cuLaunchKernel") ||
           (after_prefix(function, "cuLaunchCooperativeKernel") && !strstr(function, "Multi"));
}

static bool begins_capture(const char *function) {
    return after_prefix(function, "cuStreamBeginCapture");
}

bool counters_watch(const char *function) {
    return begins_capture(function) || after_prefix(function, "cuStreamEndCapture");
}

static bool start_measuring(const CUpti_CallbackData *call) {
    if (captures || !call->symbolName || !launches_one_kernel(call->functionName)) return false;
    uint64_t kernel = take_turn(call->symbolName);
    if (!kernel || !gate_close_alone(PATIENCE_MS)) return false;
    if (captures || !(meter = meter_start(call->context))) {
        gate_open();
        return false;
    }
    measured_kernel = kernel;
    activity_expect_measured(call->correlationId);
    return true;
}

static void on_entry(const CUpti_CallbackData *call) {
    if (!counters_watch(call->functionName)) host->record_launch(call->correlationId);
    *call->correlationData = start_measuring(call) ? MEASURED : gate_enter() ? IN_GATE : PASSED_BY;
}

static void follow_capture(const CUpti_CallbackData *call) {
    CUresult result = *(const CUresult *)call->functionReturnValue;
    if (begins_capture(call->functionName))
        captures += result == CUDA_SUCCESS;
    else if (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
             result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        captures--;
}

static void on_exit_from(const CUpti_CallbackData *call) {
    if (counters_watch(call->functionName)) follow_capture(call);
    if (*call->correlationData == IN_GATE) gate_leave();
    if (*call->correlationData != MEASURED) return;
    activity_time_measured(call->correlationId, meter_finish(meter, measured_kernel));
    gate_open();
}

void counters_on_call(const CUpti_CallbackData *call) {
    int saved_errno = errno;
    (call->callbackSite == CUPTI_API_ENTER ? on_entry : on_exit_from)(call);
    errno = saved_errno;
}

void counters_leave(CUcontext context) {
    if (!gate_close_alone(DESTROY_PATIENCE_MS)) return;
    meter_leave(context);
    gate_open();
}
