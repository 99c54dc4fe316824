/* Groups processes into runs: one launch each. */
#ifndef EBS_RUNS_H
#define EBS_RUNS_H

#include "postproc/read/modules.h"
#include "postproc/read/processes.h"

struct run {
    char *id;
    uint64_t start_epoch_us;
    /* Borrowed, in order of rank. In a rank, the last image of its leader comes first, and its
     * other images and helpers follow in order of start. Those without a rank count as rank 0. */
    GPtrArray *processes;
    const struct def *def; /* of the process that stands for the run */
    bool counts_events;    /* weights are events, not nanoseconds */
    const char *metric;    /* what they measure, or NULL for the source's; see probes/metrics.h */

    struct modules modules; /* filled by run_load() */
};

/* Returns the struct runs of `processes`, oldest first. The array owns them. */
GPtrArray *runs_group(const GPtrArray *processes);

/* The run with this id; for NULL the newest, saying if there are others. Fails if there is none. */
struct run *runs_choose(const GPtrArray *runs, const char *id);

/* Reads its map files, and drops, with a message, the processes that measured something else. */
void run_load(struct run *run);

/* A setting from our own environment, or else as the program had it, or else NULL. */
const char *run_setting(const struct run *run, const char *name);

/* That of its first process. */
static inline const char *run_directory(const struct run *run) {
    return ((const struct process *)run->processes->pdata[0])->directory;
}

/* Whether their def files give the key the same value. */
static inline bool runs_agree_on(const struct run *a, const struct run *b, const char *key) {
    return g_str_equal(def_value(a->def, key, ""), def_value(b->def, key, ""));
}

/* The period that was asked for, in nanoseconds or events. Never 0. */
uint64_t run_period(const struct run *run);

/* Counts the ranks present. `missing`, unless NULL, gets the others, as in "1, 4-7". */
size_t run_count_ranks(const struct run *run, GString *missing);

#endif
