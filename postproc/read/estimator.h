/* Corrects nominal weights by the thread's exact clocks: "From records to time" in
 * docs/trace-format.md. */
#ifndef EBS_ESTIMATOR_H
#define EBS_ESTIMATOR_H

#include "postproc/read/events.h"

struct estimate {
    uint64_t samples, ticks, cpu_ns;
};

/* Reweighs the events of one window. On entry, samples and ticks have their nominal weight, each
 * EVENT_CLOCKS has its preempted time, and `uncovered_ns` is the sum of cpu less covered. */
struct estimate estimate_weights(struct event *events, size_t count, double uncovered_ns);

#endif
