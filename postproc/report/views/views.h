/* The views of ebs_report. Each adds its tables to a report that has the summary already. */
#ifndef EBS_REPORT_VIEWS_H
#define EBS_REPORT_VIEWS_H

#include "postproc/report/costs.h"
#include "postproc/report/model.h"

/* What the user asked of the view, and what all views need. */
struct query {
    const uint8_t *activities; /* of the profile's stacks */
    struct activity_cost sums[ACTIVITY_COUNT];
    size_t top; /* the most rows in a table */
    bool by_total;
    bool opens_libraries;               /* the tree goes on inside MPI, OpenMP and CUDA */
    const char *function;               /* a pattern, or NULL */
    const struct profile *base;         /* to compare with */
    const struct gpu_profile *gpu;      /* the run's, or NULL */
    const struct gpu_profile *base_gpu; /* what `base` was made from, or NULL */
    const struct gpu_profile *counted; /* where GPU counters may be: `gpu`, another run's or NULL */
    bool is_of_gpu;                    /* the profile was made from that */
    const struct acc_profile *acc;     /* the run's OpenACC records, or NULL */
};

typedef void view_function(struct report *report, const struct query *query);

view_function view_overview, view_functions, view_lines, view_files, view_modules, view_tree,
    view_callers, view_source, view_waits, view_timers, view_diff;

/* It needs the query's `gpu`. */
view_function view_gpu;

/* These need counters in its `counted`. The second has nvprof's tables, for CSV. */
view_function view_gpu_metrics, view_nvprof_tables;

/* It fails without the query's `acc`. */
view_function view_openacc;

/* These need PROFILE_BY_THREAD. */
view_function view_ranks, view_threads;

enum { OVERVIEW_ROWS = 10 };

/* For the overview: a narrower table of the waits that matter. */
void add_main_waits(struct report *report, const struct query *query);

/* The struct spots of the functions that the query names, or else of the few hottest, with
 * `with_lines` of those that have line data. Fails if the pattern names none. */
GArray *choose_functions(struct report *report, const struct query *query, bool with_lines);

/* "solve: 12.3% total, 4.5% self" */
const char *function_title(struct report *report, const struct spot *spot);

#endif
