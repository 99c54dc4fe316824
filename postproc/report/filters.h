/* The options that limit a report to a part of the run. */
#ifndef EBS_FILTERS_H
#define EBS_FILTERS_H

#include "postproc/tree/selection.h"

struct filters {
    char **ranks, **threads, **times, **names, **ignored, **timers, **activities;
};

/* The GOptionEntry initializers that fill `filters`. */
#define FILTER_OPTION(name, texts, help, value)                                                    \
    { name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(texts), help, value }
#define FILTER_OPTIONS(filters)                                                                    \
    FILTER_OPTION("rank", (filters).ranks, "Only these ranks, as in 0,4-7", "LIST"),               \
        FILTER_OPTION("thread", (filters).threads, "Only these threads of each rank", "LIST"),     \
        FILTER_OPTION("time", (filters).times, "Only these seconds of the run", "FROM-TO"),        \
        FILTER_OPTION("name", (filters).names, "Only stacks with such a function", "PATTERN"),     \
        FILTER_OPTION("ignore", (filters).ignored, "No stacks with such a function", "PATTERN"),   \
        FILTER_OPTION("timer", (filters).timers, "Only what happened inside this timer", "NAME"),  \
        FILTER_OPTION("activity", (filters).activities,                                            \
                      "Only work, MPI, OpenMP, CUDA, blocked or idle time, or all", "LIST")

/* Uses up `filters`. Refuses the command line if one is malformed. `hidden_activities` are for when
 * the user names none. */
struct selection filters_select(struct filters *filters, unsigned hidden_activities);

#endif
