/* From a profile to a view's report. */
#ifndef EBS_REPORT_REQUEST_H
#define EBS_REPORT_REQUEST_H

#include "postproc/report/views/views.h"
#include "postproc/tree/selection.h"

#include <stdio.h>

/* Views leave this out unless asked: MPI alone has two such threads in each rank. */
#define HIDDEN_FROM_VIEWS (1U << ACTIVITY_IDLE)

/* Makes the summary and the view's tables. `query` need not have the activities or sums. */
void report_make(struct report *report, const char *name, view_function *view,
                 const struct profile *profile, struct query query);

/* The default screen, for a profile that was read whole. It loses its idle time. */
void write_overview(FILE *out, struct profile *profile, const struct gpu_profile *gpu);

#endif
