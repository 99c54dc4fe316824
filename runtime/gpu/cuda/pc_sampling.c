#include "runtime/gpu/cuda/pc_sampling.h"

#include <errno.h>
#include <pthread.h>

#include "runtime/gpu/cuda/devices.h"
#include "runtime/gpu/cuda/gate.h"
#include "runtime/gpu/cuda/plugin.h"
#include "runtime/gpu/cuda/sampler.h"
#include "runtime/system/system.h"

enum {
    LOCK_PATIENCE_MS = 2000,
    RESTART_PATIENCE_MS = 1000,
    EXIT_PATIENCE_MS = 100,
    /* A restart takes 50 ms. Beyond a first allowance, they may have a share of the run. */
    RESTART_ALLOWANCE_MS = 500,
    RUN_PER_RESTART_TIME = 50,
};

_Atomic bool pc_sampling_needs_care;

static struct sampler *samplers;
static uint64_t first_start_ns, restarting_ns;
static _Atomic uint64_t next_restart_ns;
static bool ended;

/* CUPTI is called with it held, and calls us while it and the driver hold theirs. So no one waits
 * for ever, and CUPTI's own calls from within ours do not wait at all. */
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

static bool take_lock(void) {
    if (pthread_mutex_trylock(&lock) == 0) return true;
    struct timespec deadline =
        ns_timespec(clock_ns(CLOCK_REALTIME) + (uint64_t)LOCK_PATIENCE_MS * NS_PER_MS);
    return pthread_mutex_timedlock(&lock, &deadline) == 0;
}

static bool needs_start(const struct sampler *sampler) {
    return !ended && (sampler->state == SAMPLER_WAITING || sampler->state == SAMPLER_OVERFLOWED);
}

static void release_lock(void) {
    const struct sampler *sampler = samplers;
    while (sampler && !needs_start(sampler)) sampler = sampler->next;
    pc_sampling_needs_care = sampler;
    pthread_mutex_unlock(&lock);
}

static struct sampler **link_to(CUcontext context) {
    struct sampler **link = &samplers;
    while (*link && (*link)->context != context) link = &(*link)->next;
    return link;
}

static struct sampler *holder_of(uint32_t device) {
    struct sampler *sampler = samplers;
    while (sampler && !(sampler->origin.device == device && sampler_has_device(sampler)))
        sampler = sampler->next;
    return sampler;
}

void pc_sampling_add(CUcontext context) {
    if (!take_lock()) return;
    if (!first_start_ns) {
        first_start_ns = monotonic_ns();
        libraries_load_helper(true);
        sampler_define_period();
    }
    struct sampler *sampler = *link_to(NULL) = sampler_new(context);
    if (sampler && !ended && !holder_of(sampler->origin.device)) sampler_start(sampler);
    release_lock();
}

void pc_sampling_remove(CUcontext context) {
    if (!take_lock()) return;
    struct sampler **link = link_to(context), *sampler = *link;
    if (sampler) {
        if (!ended) sampler_stop(sampler);
        *link = sampler->next;
        if (!holder_of(sampler->origin.device)) device_release(sampler->origin.device);
        if (!sampler_has_device(sampler)) sampler_free(sampler);
    }
    release_lock();
}

void pc_sampling_drain(void) {
    if (!take_lock()) return;
    for (struct sampler *sampler = samplers; sampler; sampler = sampler->next)
        sampler_drain(sampler);
    release_lock();
}

static bool context_needs_start(CUcontext context) {
    if (!take_lock()) return false;
    const struct sampler *sampler = *link_to(context);
    bool needs = sampler && needs_start(sampler);
    release_lock();
    return needs;
}

static void restart(CUcontext context, uint64_t since_ns) {
    bool is_idle = gate_close_when_idle(RESTART_PATIENCE_MS);
    if (take_lock()) {
        struct sampler *sampler = *link_to(context);
        if (is_idle && sampler && needs_start(sampler)) {
            struct sampler *holder = holder_of(sampler->origin.device);
            if (holder) sampler_stop(holder);
            sampler_start(sampler);
        }
        restarting_ns += monotonic_ns() - since_ns;
        uint64_t owed_ns = excess(restarting_ns, (uint64_t)RESTART_ALLOWANCE_MS * NS_PER_MS);
        next_restart_ns = first_start_ns + owed_ns * RUN_PER_RESTART_TIME;
        release_lock();
    }
    if (is_idle) gate_open();
}

void pc_sampling_before_launch(CUcontext context) {
    if (!context_needs_start(context)) return;
    int saved_errno = errno;
    uint64_t now = monotonic_ns();
    if (now >= next_restart_ns)
        restart(context, now);
    else
        warn("some GPU kernels are timed, but not sampled: sampling must restart for each change "
             "of context and each full buffer, and more restarts would slow the program. Use one "
             "context for each GPU, and a TAU_CUPTI_PC_PERIOD that fits the buffer");
    errno = saved_errno;
}

void pc_sampling_end(void) {
    /* A kernel that is still running may never end, and the program has not waited for it. */
    bool is_idle = host->settings->samples && gate_close_when_idle(EXIT_PATIENCE_MS);
    if (take_lock()) {
        for (struct sampler *sampler = samplers; sampler; sampler = sampler->next)
            (is_idle ? sampler_stop : sampler_drain)(sampler);
        ended = true;
        release_lock();
    }
    if (is_idle) gate_open();
}
