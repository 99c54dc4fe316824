/* The state behind a source that is a counter. */
#ifndef EBS_COUNTER_H
#define EBS_COUNTER_H

#include "runtime/sources/papi.h"
#include "runtime/sources/perf_event.h"

struct counter_state {
    bool through_papi;
    struct papi_event papi;
    uint64_t papi_event_id; /* the kernel's, by which we know that the descriptor is still PAPI's */
    perf_page *event;       /* without PAPI */
};

/* PAPI's state in a child still stands for the parent's counters, so the child does without it. */
void counter_after_fork(void);

#endif
