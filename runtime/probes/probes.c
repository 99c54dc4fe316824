#include "runtime/probes/probes.h"

#include "runtime/probes/meters.h"
#include "runtime/probes/regions.h"
#include "runtime/probes/timer_records.h"
#include "runtime/probes/timers.h"
#include "runtime/probes/totals.h"
#include "runtime/process/process.h"
#include "runtime/process/threads.h"

void probes_start(struct thread *thread) {
    thread->probes.has_begun = thread->probes.is_suspended = false;
    meters_start(thread);
    if (own_timers) timers_inherit(thread->probes.timers = own_timers, thread);
}

void probes_stop(struct thread *thread) {
    if (own_timers) timers_close(own_timers);
    own_timers = NULL;
    regions_forget(thread);
    meters_stop(thread);
}

void probes_begin(struct thread *thread) {
    struct probes_state *state = &thread->probes;
    state->begun[0] = thread_now_ns(thread);
    meters_begin(thread, state->begun);
    for (unsigned i = 0; i < metrics.count; i++) state->sampled[i] = state->begun[i];
    if (state->timers) timers_begin(state->timers);
    state->has_begun = true;
}

struct stack probes_in_context(struct thread *thread, struct stack stack, uint64_t time_us,
                               bool is_blocked) {
    struct timers *timers = thread->probes.timers;
    if (timers) timers_show(timers);
    const struct path *path = timers ? timers_path(timers) : NULL;
    if (!path) path = regions_timers(thread, time_us * NS_PER_US);
    uint64_t *frames = thread->probes.frames;
    size_t depth = regions_splice(thread, stack, time_us * NS_PER_US, is_blocked, frames);
    if (path && depth + path->depth > EBS_MAX_DEPTH) {
        depth = EBS_MAX_DEPTH - path->depth;
        frames[depth - 1] = EBS_FRAME_CUT;
    }
    return (struct stack){frames, depth + path_frames(path, frames + depth)};
}

static void add_counters(struct thread *thread, uint64_t time_us, const struct stack *stack) {
    if (!metrics.at_samples) return;
    uint64_t values[EBS_MAX_METRICS] = {thread_now_ns(thread)}, *sampled = thread->probes.sampled;
    meters_read(thread, values);
    for (unsigned i = 0; i < metrics.count; i++) values[i] = excess(values[i], sampled[i]);
    if (raw_file_add_record(&thread->file,
                            &(struct record){EBS_RECORD_COUNTERS, time_us, values, metrics.count},
                            stack))
        for (unsigned i = 0; i < metrics.count; i++) sampled[i] += values[i];
}

void probes_end(struct thread *thread) {
    uint64_t now = thread_now_ns(thread);
    add_counters(thread, now / NS_PER_US, &(struct stack){0});
    if (thread->probes.timers) timers_end(thread->probes.timers, now);
}

void probes_on_signal(struct thread *thread) {
    threads_follow_clock(thread);
    struct timers *timers = thread->probes.timers;
    if (!timers || !timers_are_due(timers) || !thread_try_lock(thread)) return;
    timers_write_totals(timers, monotonic_ns());
    thread_unlock(thread);
}

bool probes_add_sample(struct thread *thread, uint64_t time_us, const struct stack *stack) {
    struct stack whole = probes_in_context(thread, *stack, time_us, false);
    bool added = raw_file_add_sample(&thread->file, time_us, &whole);
    add_counters(thread, time_us, &whole);
    return added;
}

static bool add_in_context(struct thread *thread, const struct record *record, struct stack stack) {
    stack = probes_in_context(thread, stack, record->time_us, record->type == EBS_RECORD_BLOCKED);
    bool added = raw_file_add_record(&thread->file, record, &stack);
    if (record->type == EBS_RECORD_TICK) add_counters(thread, record->time_us, &stack);
    return added;
}

/* One wait of a worker's may be first at a region's last barrier, and then for the next region. */
static bool add_wait(struct thread *thread, const struct record *record, struct stack stack) {
    uint64_t length_us = record->fields[0], region_end_us = regions_end_ns(thread) / NS_PER_US;
    uint64_t idle_us = excess(record->time_us, region_end_us);
    if (!idle_us || idle_us >= length_us) return add_in_context(thread, record, stack);
    add_in_context(thread, RECORD(record->type, region_end_us, length_us - idle_us), stack);
    return add_in_context(thread, RECORD(record->type, record->time_us, idle_us), stack);
}

bool probes_add_record(struct thread *thread, const struct record *record,
                       const struct stack *stack) {
    if (record->type == EBS_RECORD_BLOCKED) return add_wait(thread, record, *stack);
    if (stack) return add_in_context(thread, record, *stack);
    bool needs_timers = record->type == EBS_RECORD_CLOCKS && (record->fields[EBS_CLOCKS_BLOCKED] ||
                                                              record->fields[EBS_CLOCKS_UNSAMPLED]);
    return needs_timers ? add_in_context(thread, record, (struct stack){0})
                        : raw_file_add_record(&thread->file, record, NULL);
}
