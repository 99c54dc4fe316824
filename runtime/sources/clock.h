/* The state behind the sources itimer and cputime. docs/internals.md explains the method. */
#ifndef EBS_CLOCK_H
#define EBS_CLOCK_H

#include "runtime/sources/perf_event.h"
#include "runtime/trace/format.h"
#include "runtime/unwind/registers.h"

/* A call that may block, which the thread is in. */
struct wait {
    struct frame frame;
    uintptr_t function; /* to show below the frame, or 0 */
    uint64_t start_ns;  /* not set where there is a switch counter */
    bool is_open;
    bool yields; /* it gives the CPU away, which the kernel counts as a preemption */
};

/* Clocks as they stood when last read, and what they have gained that is not yet in the trace. */
struct ledger {
    uint64_t wall_ns, cpu_ns, voluntary_switches, involuntary_switches;
    uint64_t pending_ns[EBS_CLOCKS_FIELDS];
    uint64_t short_wait_credit_ns;
};

struct clock_state {
    bool tracks_waits;
    /* Changes whenever the thread returns to a CPU; NULL if there is no task clock. */
    const volatile uint32_t *switch_counter;
    uint32_t switches_seen;
    uint32_t restless_updates; /* of the ledger, in a row, during which the thread left the CPU */
    struct wait wait;
    struct ledger ledger;

    /* The task clock: one event for the first, random period, and then another. */
    perf_page *first_event, *event;
    uint64_t first_due_ns; /* in CPU time */
    bool has_task_clock;
    uint64_t last_cost_ns, quiet_until_ns;

    int timer;
    bool has_timer;
    uint64_t user_ticks_ns, all_ticks_ns; /* the thread's VIRT and PROF clocks at the last tick */
    uint64_t cpu_at_tick_ns;              /* and its exact clock */
    uint64_t tick_credit_ns[2];           /* user, kernel */
};

#endif
