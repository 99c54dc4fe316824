/* The metrics that a run's stacks can be weighed by. A profile has one at a time, which is the
 * source's unless another is chosen, so no output need know of the others. */
#ifndef EBS_METRICS_H
#define EBS_METRICS_H

#include "postproc/read/events.h"
#include "postproc/read/runs.h"

/* Their names, the source's first. The names last; the caller frees the array. */
GPtrArray *run_metrics(const struct run *run);

/* For the profiles that are read from now on. Fails, with the choices, if the run has no such. */
void run_use_metric(struct run *run, const char *name);

const char *run_metric(const struct run *run);

/* What a process's samples measure: TIME, CPU_TIME, or its counter. */
const char *source_metric(const struct def *def);

/* False if it has only timers. These are then its stacks, weighed by their exact totals. */
bool run_is_sampled(const struct run *run);
bool def_is_sampled(const struct def *def);

/* Whether the run's metric was read by timers only: it has no samples, or they lack TIME. */
bool run_weighs_timers(const struct run *run);

/* The metric's place in the process's records, or -1. */
int metric_field(const struct def *def, const char *name);

struct event_source event_source_of(const struct run *run, const struct process *process);

#endif
