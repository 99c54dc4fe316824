/* The timers that are open on a thread. timers.c changes them, and timer_records.c writes them. */
#ifndef EBS_TIMER_STACK_H
#define EBS_TIMER_STACK_H

#include "runtime/probes/meters.h"
#include "runtime/probes/quick_clock.h"
#include "runtime/probes/totals.h"

enum { MAX_OPEN_TIMERS = 1 << 16 };

struct open_timer {
    const struct definition *timer;
    struct path *path; /* the caller's, if it is ignored or calls itself */
    uint64_t range;    /* what will stop it, if not its name: see timer_start() */
    uint64_t start_ns, end_ns;
    bool is_ignored;   /* it started while instrumentation was disabled */
    bool is_counted;   /* as a call */
    bool adds_to_path; /* its caller has another path */
    bool is_nested;    /* the same timer is open further out */
};

enum timers_holder { HELD_BY_NONE, HELD_BY_PROBE, HELD_BY_WRITER };

/* A sample reads `depth` and `open` without the lock, and changes `shown`. A writer takes the
 * thread's lock first, and has its signals blocked. */
struct timers {
    _Atomic enum timers_holder holder;
    struct thread *thread;
    bool counts; /* the thread is recording */
    /* open[0] is the root. Up to `shown`, the trace has been told of their start. */
    volatile uint32_t depth, shown;
    uint64_t excess_depth;           /* starts for which there was no room */
    uint64_t due_ns;                 /* for writing the totals */
    uint64_t shown_from_ns;          /* an instance this long is shown without a sample */
    int heartbeat;                   /* a CPU timer, or negative */
    uint64_t read[EBS_MAX_METRICS];  /* the metrics, as last read */
    uint64_t clock[EBS_MAX_METRICS]; /* the same, but standing still during pauses */
    struct quick_clock quick_clock;
    struct totals totals;
    uint32_t times_open[MAX_DEFINITIONS];
    struct open_timer open[MAX_OPEN_TIMERS];
};

/* Fails if it is held by a probe that the caller has interrupted. */
bool timers_wait_for_lock(struct timers *timers, enum timers_holder holder);

static inline bool timers_lock(struct timers *timers, enum timers_holder holder) {
    return atomic_compare_exchange_strong_explicit(&timers->holder, &(enum timers_holder){0},
                                                   holder, memory_order_acquire,
                                                   memory_order_relaxed) ||
           timers_wait_for_lock(timers, holder);
}

static inline void timers_unlock(struct timers *timers) {
    atomic_store_explicit(&timers->holder, HELD_BY_NONE, memory_order_release);
}

static inline void timers_advance_metric(struct timers *timers, unsigned metric, uint64_t value) {
    uint64_t gain = excess(value, timers->read[metric]);
    timers->read[metric] += gain;
    if (!timers->counts) return;
    timers->clock[metric] += gain;
    timers->open[timers->depth].path->amounts[metric].exclusive += gain;
}

/* Charges what has passed to the innermost timer. It needs the lock. */
static inline __attribute__((always_inline)) void timers_advance(struct timers *timers,
                                                                 uint64_t now_ns) {
    timers_advance_metric(timers, 0, now_ns);
    if (__builtin_expect(metrics.count == 1, 1)) return;
    uint64_t values[EBS_MAX_METRICS];
    meters_read(timers->thread, values);
    for (unsigned i = 1; i < metrics.count; i++) timers_advance_metric(timers, i, values[i]);
}

/* An inclusive amount loses the clock at each start (-1) and gains it at each stop (+1). */
static inline void timers_add_clock(const struct timers *timers, const struct open_timer *open,
                                    int sign) {
    for (unsigned i = 0; open->adds_to_path && i < metrics.count; i++) {
        open->path->amounts[i].inclusive += sign * timers->clock[i];
        if (open->is_nested) open->path->amounts[i].nested += sign * timers->clock[i];
    }
}

static inline void timers_count_call(struct open_timer *open) {
    open->is_counted = true;
    if (open->is_ignored) return;
    open->path->calls++;
    open[-1].path->child_calls++;
}

/* Stops the innermost timer. It needs the lock. */
static inline void timers_pop(struct timers *timers, uint64_t now_ns) {
    struct open_timer *open = &timers->open[timers->depth];
    timers_add_clock(timers, open, 1);
    timers->times_open[open->timer->id] -= !open->is_ignored;
    open->end_ns = now_ns;
    atomic_signal_fence(memory_order_release);
    timers->depth--;
}

#endif
