#include "runtime/probes/timer_records.h"

#include "runtime/probes/timer_stack.h"
#include "runtime/process/process.h"

/* Totals are written this often, or less so, to stay within a record for each millisecond. */
enum { WRITE_INTERVAL_NS = 200 * NS_PER_MS };
/* Several seconds: the holder may have been preempted. */
enum { LOCK_ATTEMPTS = 5000000, LOCK_PAUSE_NS = 50000 };

bool timers_wait_for_lock(struct timers *timers, enum timers_holder holder) {
    /* A probe that was left by longjmp never lets go. */
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        enum timers_holder found = HELD_BY_NONE;
        if (atomic_compare_exchange_strong(&timers->holder, &found, holder)) return true;
        if (found == HELD_BY_PROBE && timers->thread == current_thread) break;
        /* A thread that does little but probe is seldom between two. */
        if (attempt % 100 == 99) pause_ns(LOCK_PAUSE_NS);
    }
    return false;
}

bool timers_are_interrupted(const struct timers *timers) { return timers->holder == HELD_BY_PROBE; }

bool timers_are_due(const struct timers *timers) { return monotonic_ns() >= timers->due_ns; }

const struct path *timers_path(const struct timers *timers) {
    const struct path *path = timers->open[timers->depth].path;
    return path->timer ? path : NULL;
}

/* The clocks signal at each tick, but a counter may be silent for long. */
static void start_heartbeat(struct timers *timers) {
    bool has_ticks = process.source == &clock_source;
    if (has_ticks || !cpu_timer_start(timers->thread, WRITE_INTERVAL_NS / 4, &timers->heartbeat))
        timers->heartbeat = -1;
}

struct timers *timers_open(struct thread *thread) {
    struct timers *timers = thread->probes.timers;
    if (!timers) {
        timers = map_anonymous(sizeof *timers);
        if (!timers || !totals_create(&timers->totals)) return NULL;
        timers->thread = thread;
        timers->open[0] =
            (struct open_timer){.path = totals_at(&timers->totals, 0), .adds_to_path = true};
        timers->due_ns = UINT64_MAX;
        timers->shown_from_ns = process.source == &no_source ? NS_PER_MS : UINT64_MAX;
        thread->probes.timers = timers;
    }
    start_heartbeat(timers);
    if (thread->recording && !timers->counts) timers_begin(timers);
    return timers;
}

void timers_close(struct timers *timers) {
    if (timers->heartbeat >= 0) SYS(timer_delete, timers->heartbeat);
    timers->heartbeat = -1;
    while (timers->depth) timers_pop(timers, 0);
    timers->shown = timers->excess_depth = 0;
    timers->holder = HELD_BY_NONE;
}

void timers_inherit(struct timers *timers, struct thread *thread) {
    timers->thread = thread;
    timers->counts = false;
    if (timers->holder == HELD_BY_WRITER) timers->holder = HELD_BY_NONE;
    timers->shown = 0;
    totals_forget(&timers->totals);
    for (unsigned i = 0; i < metrics.count; i++) timers->clock[i] = 0;
    for (uint32_t level = 1; level <= timers->depth; level++)
        timers->open[level].is_counted = false;
    start_heartbeat(timers);
}

void timers_begin(struct timers *timers) {
    bool locked = timers_lock(timers, HELD_BY_WRITER);
    const uint64_t *begun = timers->thread->probes.begun;
    for (unsigned i = 0; i < metrics.count; i++) timers->read[i] = begun[i];
    for (uint32_t level = 0; level <= timers->depth; level++) {
        struct open_timer *open = &timers->open[level];
        if (level && !open->is_counted) timers_count_call(open);
        if (open->start_ns < begun[0]) open->start_ns = begun[0];
    }
    timers->counts = true;
    timers->due_ns = monotonic_ns() + WRITE_INTERVAL_NS / 100;
    if (locked) timers_unlock(timers);
}

static void add_clock_to_open(const struct timers *timers, int sign) {
    for (uint32_t level = 0; level <= timers->depth; level++)
        timers_add_clock(timers, &timers->open[level], sign);
}

static void write_totals(struct timers *timers, uint64_t now_ns) {
    timers_advance(timers, now_ns);
    add_clock_to_open(timers, 1);
    uint64_t pause = totals_write(&timers->totals, &timers->thread->file, now_ns / NS_PER_US);
    add_clock_to_open(timers, -1);
    /* A thread that is young may soon go to sleep for good. */
    uint64_t interval = min_u64(WRITE_INTERVAL_NS, timers->clock[0] / 4);
    timers->due_ns = now_ns + (pause * NS_PER_MS > interval ? pause * NS_PER_MS : interval);
}

void timers_write_totals(struct timers *timers, uint64_t now_ns) {
    if (!timers->counts || !timers_lock(timers, HELD_BY_WRITER)) return;
    write_totals(timers, now_ns);
    timers_unlock(timers);
}

void timers_end(struct timers *timers, uint64_t now_ns) {
    if (!timers->counts) return;
    /* Without the lock, a total may be off by the one call that was interrupted. */
    bool locked = timers_lock(timers, HELD_BY_WRITER);
    timers_show_ends(timers);
    write_totals(timers, now_ns);
    timers->shown = 0;
    timers->counts = false;
    timers->due_ns = UINT64_MAX;
    if (locked) timers_unlock(timers);
}

/* One that does not lie directly under its caller's path could not be drawn there. */
static void write_edge(struct timers *timers, uint32_t level, enum ebs_record_type type) {
    const struct open_timer *open = &timers->open[level];
    const struct path *outer = open[-1].path;
    if (!open->adds_to_path || (outer->timer && open->path->parent != outer)) return;
    uint64_t frames[MAX_PATH_DEPTH];
    uint64_t time_ns = type == EBS_RECORD_TIMER_BEGIN ? open->start_ns : open->end_ns;
    raw_file_add_record(&timers->thread->file, &(struct record){type, time_ns / NS_PER_US, NULL, 0},
                        &(struct stack){frames, path_frames(open->path, frames)});
}

void timers_show_ends(struct timers *timers) {
    while (timers->shown > timers->depth) write_edge(timers, timers->shown--, EBS_RECORD_TIMER_END);
}

void timers_show(struct timers *timers) {
    timers_show_ends(timers);
    while (timers->shown < timers->depth)
        write_edge(timers, ++timers->shown, EBS_RECORD_TIMER_BEGIN);
}
