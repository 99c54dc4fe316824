/* What the probes keep for each thread. docs/internals.md explains how the parts fit. */
#ifndef EBS_PROBES_STATE_H
#define EBS_PROBES_STATE_H

#include "runtime/probes/metrics.h"
#include "runtime/sources/perf_event.h"
#include "runtime/trace/format.h"

/* One of metrics.counters, on one thread. */
struct meter {
    perf_page *page; /* where the thread can read the hardware itself */
    long descriptor; /* or else; negative without one */
    uint64_t id;     /* the kernel's, by which we know that the descriptor is still ours */
    uint64_t value, bias;
    bool is_stale; /* it ran on during a pause, and only its own thread can tell how far */
};

struct probes_state {
    /* Each is made on first use, is never freed, and serves the next thread too. */
    struct timers *timers;
    struct team *team;

    bool has_begun, is_suspended;
    uint64_t phase_due_ns; /* when the delay or the duration ends; UINT64_MAX for never */
    uint64_t edge_ns;      /* that time, while recording is begun or ended in retrospect */

    uint64_t begun[EBS_MAX_METRICS], sampled[EBS_MAX_METRICS]; /* the metrics at those times */
    struct meter meters[MAX_COUNTERS];
    uint64_t frames[EBS_MAX_DEPTH]; /* a stack in its context */
};

#endif
