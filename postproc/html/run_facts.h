/* Describes the run to the page: its summary, its categories of time, and the timeline's rows. */
#ifndef EBS_HTML_RUN_FACTS_H
#define EBS_HTML_RUN_FACTS_H

#include "postproc/gpu/gpu_profile.h"
#include "postproc/html/rows.h"
#include "postproc/support/json.h"

/* `gpu` may be NULL. The caller owns the result. */
json_t *describe_run(const struct profile *profile, const struct gpu_profile *gpu,
                     const struct contexts *contexts, const GArray *rows,
                     const struct time_axis *axis);

#endif
