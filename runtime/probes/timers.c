#include "runtime/probes/timers.h"

#include <errno.h>

#include "runtime/probes/regions.h"
#include "runtime/probes/timer_records.h"
#include "runtime/probes/timer_stack.h"
#include "runtime/process/process.h"
#include "runtime/process/threads.h"
#include "runtime/sources/ledger.h"

THREAD_LOCAL struct timers *own_timers;
_Atomic bool timers_are_disabled;

static void set_up(void *thread) {
    if (!thread_lock(thread)) return;
    own_timers = timers_open(thread);
    thread_unlock(thread);
}

struct timers *timers_first_use(void) {
    static THREAD_LOCAL bool has_tried;
    if (has_tried) return NULL;
    has_tried = true;
    int saved_errno = errno;
    process_start_for_probes();
    if (process_is_sampled() && !current_thread) threads_adopt();
    if (current_thread && current_thread->attached)
        run_on_runtime_stack(current_thread, set_up, current_thread);
    errno = saved_errno;
    return own_timers;
}

/* Whether the innermost timer is worth showing without a sample. */
static inline bool is_long(const struct timers *timers, uint64_t now) {
    return excess(now, timers->open[timers->depth].start_ns) >= timers->shown_from_ns;
}

static void write_due_records(void *argument) {
    struct timers *timers = argument;
    if (!thread_try_lock(timers->thread)) return;
    uint64_t now = monotonic_ns();
    timers_show_ends(timers);
    if (is_long(timers, now)) timers_show(timers);
    if (now >= timers->due_ns) timers_write_totals(timers, now);
    thread_unlock(timers->thread);
}

static __attribute__((noinline)) void catch_up(struct timers *timers, bool has_records) {
    struct thread *thread = timers->thread;
    threads_follow_clock(thread);
    /* Time that was spent blocked must not go to the next timer. */
    if (has_switched(&thread->clock)) ledger_update_from_call(thread);
    if (has_records && thread->recording) run_on_runtime_stack(thread, write_due_records, timers);
}

/* Takes the lock, and brings the totals up to now. Returns the time, or 0 on failure. */
static inline __attribute__((always_inline)) uint64_t enter(struct timers *timers, bool stops) {
    if (!timers_lock(timers, HELD_BY_PROBE)) return 0;
    const struct thread *thread = timers->thread;
    uint64_t now = quick_clock_ns(&timers->quick_clock);
    bool has_records =
        now >= timers->due_ns || timers->shown > timers->depth || (stops && is_long(timers, now));
    if (__builtin_expect(has_records || now >= thread->probes.phase_due_ns ||
                             (has_switched(&thread->clock) && timers->counts),
                         0)) {
        timers_unlock(timers);
        catch_up(timers, has_records);
        if (!timers_lock(timers, HELD_BY_PROBE)) return 0;
        if (timers->shown > timers->depth) timers->shown = timers->depth; /* could not be written */
        if (!stops) now = monotonic_ns();
    }
    timers_advance(timers, now);
    return now;
}

static void warn_of_depth(void) {
    static atomic_flag has_warned;
    if (!atomic_flag_test_and_set(&has_warned))
        process_warn("over 65535 timers are open on one thread, and further ones are ignored; is a "
                     "stop missing?");
}

static inline __attribute__((always_inline)) struct path *
path_within(struct timers *timers, struct path *outer, const struct definition *timer,
            uint64_t now) {
    if (outer->timer == timer) return outer;
    const struct path *parent = outer->timer ? outer : regions_timers(timers->thread, now);
    struct path *path = totals_find(&timers->totals, parent, timer);
    return path ? path : totals_add(&timers->totals, parent, timer);
}

/* `new` says what it is. */
static inline __attribute__((always_inline)) void push(struct timers *timers, struct open_timer new,
                                                       uint64_t now) {
    struct open_timer *open = &timers->open[timers->depth + 1];
    struct path *outer = open[-1].path;
    new.path = new.is_ignored ? outer : path_within(timers, outer, new.timer, now);
    new.start_ns = now;
    new.adds_to_path = new.path != outer;
    new.is_nested = !new.is_ignored && timers->times_open[new.timer->id]++;
    *open = new;
    timers_add_clock(timers, open, -1);
    if (timers->counts && !new.is_counted) timers_count_call(open);
    atomic_signal_fence(memory_order_release);
    timers->depth++;
}

void timer_start(struct timers *timers, const struct definition *timer, uint64_t range) {
    uint64_t now = enter(timers, false);
    if (!now) return;
    bool has_room = timers->depth < MAX_OPEN_TIMERS - 1;
    bool is_ignored = atomic_load_explicit(&timers_are_disabled, memory_order_relaxed);
    if (has_room)
        push(timers, (struct open_timer){.timer = timer, .range = range, .is_ignored = is_ignored},
             now);
    else
        timers->excess_depth++;
    timers_unlock(timers);
    if (!has_room) warn_of_depth();
}

struct stop {
    struct timers *timers;
    const struct definition *timer; /* NULL for a range */
    uint64_t range;
    bool is_found;
};

static bool is_stopped_by(const struct open_timer *open, const struct stop *stop) {
    return open->range == stop->range && (stop->range || open->timer == stop->timer);
}

static void warn_of_mismatch(const struct definition *stopped, const struct definition *inner) {
    static atomic_flag has_warned;
    static char message[500];
    if (atomic_flag_test_and_set(&has_warned)) return;
    TEXT_BUFFER(first, 120);
    TEXT_BUFFER(second, 120);
    text_add(&first, "%s", stopped->name);
    struct text text = text_in(message, sizeof message);
    if (inner) {
        text_add(&second, "%s", inner->name);
        text_add(&text,
                 "timer \"%s\" was stopped while \"%s\" was running inside it, so both end there",
                 first.bytes, second.bytes);
    } else {
        text_add(
            &text,
            "timer \"%s\" was stopped but was not running on that thread, so the stop is ignored",
            first.bytes);
    }
    text_add(&text, ". Further mismatched stops get no message");
    process_warn(message);
}

/* Ranges may overlap anything, so what is open inside goes on, under its new caller. A timer that
 * is left open inside another has lost its stop, as by an early return, and ends with it. */
static void stop_at(struct timers *timers, uint32_t level, uint64_t now) {
    uint32_t depth = timers->depth;
    struct open_timer stopped = timers->open[level];
    while (timers->depth >= level) timers_pop(timers, now);
    timers_show_ends(timers);
    for (level++; level <= depth; level++) {
        struct open_timer inner = timers->open[level];
        if (stopped.range || inner.range)
            push(timers, inner, now);
        else
            warn_of_mismatch(stopped.timer, inner.timer);
    }
}

static void stop_slowly(void *argument) {
    struct stop *stop = argument;
    struct timers *timers = stop->timers;
    if (!thread_lock(timers->thread)) return;
    if (timers_lock(timers, HELD_BY_WRITER)) {
        uint32_t level = timers->depth;
        while (level && !is_stopped_by(&timers->open[level], stop)) level--;
        if ((stop->is_found = level)) {
            uint64_t now = monotonic_ns();
            timers_advance(timers, now);
            stop_at(timers, level, now);
        } else if (stop->timer) {
            warn_of_mismatch(stop->timer, NULL);
        }
        timers_unlock(timers);
    }
    thread_unlock(timers->thread);
}

static inline __attribute__((always_inline)) bool stop_own(struct stop stop) {
    struct timers *timers = stop.timers;
    uint64_t now = enter(timers, true);
    if (!now) return false;
    bool is_done = true;
    if (timers->excess_depth)
        timers->excess_depth--;
    else if ((is_done = timers->depth && is_stopped_by(&timers->open[timers->depth], &stop)))
        timers_pop(timers, now);
    timers_unlock(timers);
    if (__builtin_expect(!is_done, 0)) {
        struct stop slow = stop;
        run_on_runtime_stack(current_thread, stop_slowly, &slow);
        return slow.is_found;
    }
    if (__builtin_expect(timers->shown > timers->depth, 0)) catch_up(timers, true);
    return true;
}

void timer_stop(struct timers *timers, const struct definition *timer) {
    stop_own((struct stop){.timers = timers, .timer = timer});
}

bool timer_stop_range(struct timers *timers, uint64_t range) {
    struct stop stop = {.timers = timers, .range = range};
    if (timers == own_timers) return stop_own(stop);
    run_on_runtime_stack(current_thread, stop_slowly, &stop);
    return stop.is_found;
}

unsigned timer_count_ranges(const struct timers *timers, uint64_t range) {
    unsigned count = 0;
    for (uint32_t level = timers->depth; level; level--)
        count += timers->open[level].range == range;
    return count;
}

static __attribute__((noinline)) void add_value(struct path *path, double value) {
    struct statistics *so_far = &path->statistics;
    if (!path->calls || value < so_far->least) so_far->least = value;
    if (!path->calls || value > so_far->most) so_far->most = value;
    so_far->sum += value;
    so_far->squares += value * value;
    path->calls++;
}

void timers_add_event(struct timers *timers, const struct definition *event, double value) {
    if (timers_are_disabled || !enter(timers, false)) return;
    if (timers->counts) {
        struct path *path = totals_add(&timers->totals, NULL, event);
        float_state programs = float_hold();
        add_value(path, value);
        float_restore(programs);
    }
    timers_unlock(timers);
}

void timers_dump(struct timers *timers) {
    if (timers->counts) timers->due_ns = 0;
    catch_up(timers, true);
}
