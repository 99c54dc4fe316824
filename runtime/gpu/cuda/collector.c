#include "runtime/gpu/cuda/collector.h"

#include <linux/futex.h>
#include <pthread.h>

#include "runtime/gpu/cuda/activity.h"
#include "runtime/gpu/cuda/counters.h"
#include "runtime/gpu/cuda/cubins.h"
#include "runtime/gpu/cuda/devices.h"
#include "runtime/gpu/cuda/gate.h"
#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/gpu/cuda/pc_sampling.h"
#include "runtime/gpu/cuda/plugin.h"
#include "runtime/system/system.h"

enum { ROUND_MS = 100, ROUNDS_PER_WRITE = 5, PATIENCE_MS = 5000, RUN_PER_DRAIN_TIME = 400 };

static long pid;
static _Atomic uint32_t requests, requests_served;
static _Atomic bool ending;

static void wait_for_change(_Atomic uint32_t *word, uint32_t value, uint64_t ms) {
    struct timespec limit = ns_timespec(ms * NS_PER_MS);
    SYS(futex, word, FUTEX_WAIT_PRIVATE, value, &limit);
}

static void wake(_Atomic uint32_t *word) { SYS(futex, word, FUTEX_WAKE_PRIVATE, INT_MAX); }

static void write_pending(bool is_asked) {
    counters_collect(is_asked);
    activity_collect();
    devices_define();
    gpu_file_flush();
    cubins_expire();
}

/* CUPTI holds launches up meanwhile, for a millisecond where many kernels have samples. */
static void drain(bool must) {
    static uint64_t due_ns;
    uint64_t start_ns = monotonic_ns();
    if (!must && start_ns < due_ns) return;
    pc_sampling_drain();
    due_ns = start_ns + (monotonic_ns() - start_ns) * RUN_PER_DRAIN_TIME;
}

static void end_recording(void) {
    pc_sampling_end();
    counters_end();
    activity_finish();
    devices_define();
    devices_check_any();
    gpu_file_close();
}

static void *collect(void *unused) {
    /* These take 90 ms, which can pass while the driver starts. */
    if (host->settings->samples || *host->settings->metrics) {
        libraries_load_helper(false);
        gate_prepare();
    }
    for (unsigned round = 1;; round++) {
        wait_for_change(&requests, requests_served, ROUND_MS);
        uint32_t request = requests;
        bool is_last = ending;
        bool writes = request != requests_served || round % ROUNDS_PER_WRITE == 0;
        drain(writes || is_last);
        if (writes) write_pending(request != requests_served && !is_last);
        if (is_last) end_recording();
        requests_served = is_last ? UINT32_MAX : request;
        wake(&requests_served);
        if (is_last) return unused;
    }
}

bool collector_start(void) {
    pthread_t thread;
    uint64_t mask = block_all_signals();
    int error = pthread_create(&thread, NULL, collect, NULL);
    restore_signals(mask);
    if (error) return false;
    pthread_detach(thread);
    pid = SYS(getpid);
    return true;
}

void collector_suspend(enum ebs_end_cause cause) {
    if (pid != SYS(getpid) || ending) return;
    ending = cause == EBS_END_EXIT;
    uint32_t request = ++requests;
    wake(&requests);
    uint64_t deadline = monotonic_ns() + (uint64_t)PATIENCE_MS * NS_PER_MS;
    for (uint32_t served; (served = requests_served) < request && monotonic_ns() < deadline;)
        wait_for_change(&requests_served, served, ROUND_MS);
}
