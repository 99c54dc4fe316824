/* The state behind a source that is a counter. */
#ifndef EBS_COUNTER_H
#define EBS_COUNTER_H

#include "runtime/sources/papi.h"
#include "runtime/sources/perf_event.h"

struct counter_state {
    perf_page *event;
    size_t mapped_size;
};

/* PAPI's state in a child still stands for the parent's counters, so the child does without it. */
void counter_after_fork(void);

#endif
