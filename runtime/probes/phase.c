#include "runtime/probes/phase.h"

#include "runtime/process/process.h"
#include "runtime/process/threads.h"

static _Atomic uint64_t begin_ns;
static uint64_t duration_ns; /* 0 for no limit */
static _Atomic bool is_paused;

void phase_start(const struct settings *settings, uint64_t start_ns) {
    begin_ns = start_ns + settings->delay_ns;
    duration_ns = settings->duration_ns;
}

static uint64_t end_ns(void) { return duration_ns ? begin_ns + duration_ns : UINT64_MAX; }

bool phase_includes(const struct thread *thread, uint64_t time_ns) {
    return !is_paused && !thread->probes.is_suspended && time_ns >= begin_ns && time_ns < end_ns();
}

uint64_t phase_next_edge(uint64_t time_ns) {
    return time_ns < begin_ns ? begin_ns : time_ns < end_ns() ? end_ns() : UINT64_MAX;
}

void phase_set_paused(bool paused) {
    bool has_threads = process_is_sampled();
    if (has_threads) threads_follow_phase(); /* a sleeper may not have seen the delay end */
    is_paused = paused;
    if (!paused && has_threads) begin_ns = min_u64(begin_ns, monotonic_ns());
    if (has_threads) threads_follow_phase();
}

void phase_set_suspended(unsigned number, bool suspended) {
    struct thread *thread = process_is_sampled() ? threads_find(number) : NULL;
    if (!thread) return;
    thread->probes.is_suspended = suspended;
    threads_follow_phase();
}
