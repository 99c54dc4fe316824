/* A locked instruction beside a launch costs tens of nanoseconds, as the driver has just written to
 * the GPU. So each thread has a flag of its own, and whoever closes the gate pays for the barrier.
 */
#include "runtime/gpu/cuda/gate.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "runtime/gpu/cuda/activity.h"
#include "runtime/system/system.h"

enum { CACHE_LINE = 128 };

/* Never freed: a thread that ends leaves its own to the next. */
static struct launcher {
    _Alignas(CACHE_LINE) _Atomic unsigned launches; /* under way */
    _Atomic bool is_taken;
    struct launcher *next;
} * _Atomic launchers;

static __thread struct launcher *own;
static pthread_key_t exit_key;
static bool has_key;
static _Atomic long closer; /* its thread id, or 0 while the gate is open */

static void leave_to_next_thread(void *launcher) {
    own = NULL;
    ((struct launcher *)launcher)->is_taken = false;
}

static void create_key(void) { has_key = pthread_key_create(&exit_key, leave_to_next_thread) == 0; }

static struct launcher *take_launcher(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct launcher *launcher = launchers;
    while (launcher && atomic_exchange(&launcher->is_taken, true)) launcher = launcher->next;
    if (!launcher) {
        if (!(launcher = aligned_alloc(CACHE_LINE, sizeof *launcher))) return NULL;
        *launcher = (struct launcher){.is_taken = true, .next = launchers};
        while (!atomic_compare_exchange_weak(&launchers, &launcher->next, launcher)) continue;
    }
    pthread_once(&once, create_key);
    if (has_key) pthread_setspecific(exit_key, launcher);
    return launcher;
}

static void count_launches(int change) {
    unsigned count = atomic_load_explicit(&own->launches, memory_order_relaxed);
    atomic_store_explicit(&own->launches, count + change, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
}

bool gate_enter(void) {
    if (!own && !(own = take_launcher())) return false;
    /* The closer's own launches are CUPTI's. */
    for (count_launches(1); closer && !gate_is_mine(); count_launches(1)) {
        count_launches(-1);
        while (closer) pause_ns(NS_PER_MS);
    }
    return true;
}

void gate_leave(void) { count_launches(-1); }

void gate_prepare(void) { SYS(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED); }

static bool has_no_launch(void) {
    for (const struct launcher *launcher = launchers; launcher; launcher = launcher->next)
        if (launcher->launches) return false;
    return true;
}

static bool has_no_work(void) { return has_no_launch() && activity_collect(); }

static uint64_t deadline_in(unsigned ms) { return monotonic_ns() + (uint64_t)ms * NS_PER_MS; }

static bool wait_until(bool (*is_done)(void), uint64_t deadline) {
    while (!is_done()) {
        if (monotonic_ns() > deadline) return false;
        pause_ns(NS_PER_MS);
    }
    return true;
}

static bool become_closer(void) {
    if (!atomic_compare_exchange_strong(&closer, &(long){0}, SYS(gettid))) return false;
    /* Now each thread either sees the gate closed, or has its launch seen. Where the kernel has no
     * such barrier, the pause is far longer than any store takes to land. */
    if (SYS(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0) pause_ns(NS_PER_MS);
    return true;
}

bool gate_close(unsigned patience_ms) {
    return wait_until(become_closer, deadline_in(patience_ms));
}

bool gate_is_mine(void) { return closer && closer == SYS(gettid); }

bool gate_wait_for_calls(unsigned patience_ms) {
    return wait_until(has_no_launch, deadline_in(patience_ms));
}

bool gate_close_when_idle(unsigned patience_ms) {
    uint64_t deadline = deadline_in(patience_ms);
    if (!wait_until(become_closer, deadline)) return false;
    if (wait_until(has_no_work, deadline)) return true;
    gate_open();
    return false;
}

void gate_open(void) { closer = 0; }
