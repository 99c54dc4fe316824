/* Consecutive launches that share one start and stop of a meter, which take as long as twenty
 * launches do. Their values and times come when the series ends. There is at most one, and a
 * replayed launch has its own. All but the first two of these need the gate closed. */
#ifndef EBS_CUDA_SERIES_H
#define EBS_CUDA_SERIES_H

#include "runtime/gpu/cuda/activity.h"
#include "runtime/gpu/cuda/plan.h"

/* This stays true or false for a thread that is in the gate. While it is true, only copies, memsets
 * and launches that have joined may reach the GPU. */
bool series_is_open(void);

size_t series_unrecorded(void);

/* Before a launch, which may end one series and begin another. A guest only joins an open one.
 * Returns its GPU's plan, or NULL if it has not joined. */
const struct plan *series_join(struct measurement *launch, struct launch_ids ids);

/* After the launch that joined. */
void series_launched(bool has_run);

/* Records the launches, if a series is open. */
void series_end(void);

#endif
