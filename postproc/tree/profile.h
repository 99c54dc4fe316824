/* Reads a run's raw files, on all cores, into weights for each distinct stack. Memory grows with
 * those stacks, not with the samples, and no result depends on the number of workers. */
#ifndef EBS_PROFILE_H
#define EBS_PROFILE_H

#include "postproc/read/events.h"
#include "postproc/read/runs.h"
#include "postproc/tree/names.h"

struct cost {
    uint64_t weight; /* nanoseconds or events */
    uint64_t count;  /* of the samples, ticks and waits behind it */
};

static inline void cost_add(struct cost *sum, struct cost part) {
    sum->weight += part.weight;
    sum->count += part.count;
}

struct stack_cost {
    uint32_t stack;
    struct cost cost;
};

/* One raw file: a thread, or several that followed one another. */
struct thread {
    const struct process *process;
    unsigned tid; /* as in the file's name */
    char *path;
    struct raw_file file;
    unsigned number; /* among its rank's threads, those with unreadable files included */
    /* As TAU needs them, without gaps: its rank's place among the ranks, and its own in the rank.
     */
    unsigned node, place;
    unsigned owner; /* the member of the team that reads it: see postproc/team/shares.h */

    struct tally tally;
    unsigned stage; /* threads of a rank that have the same one worked side by side */
    uint64_t weight, damaged_bytes;
    GArray *costs; /* of struct stack_cost, in which a stack may recur; with PROFILE_BY_THREAD */
    uint32_t *events_in_window;
};

struct profile {
    const struct run *run;
    struct thread *threads; /* in the order of the run's processes */
    size_t thread_count, unreadable_files;
    uint64_t own_bytes; /* about, in the files that this member of the team reads */
    /* Paths of sites, outermost first. Their numbers vary from one reading to the next. */
    struct trie stacks;
    struct cost *costs; /* for each stack, over all threads */
    uint64_t weight;
    struct names names;
    const char *gpu_metric; /* the name of what it holds in place of the CPU's samples, or NULL */
    bool is_timed;          /* functions' weights were measured, and have no sampling error */

    const struct selection *selection; /* or NULL */
    bool *hidden_stacks;               /* NULL unless it chooses among the stacks */
    uint8_t *activities;               /* of the stacks, if it needed them; else NULL */
    uint64_t hidden_weight;            /* that the hidden stacks had */
};

enum profile_detail { PROFILE_TOTALS, PROFILE_BY_THREAD };

/* Says what is wrong with each file, and fails if none is readable. `run` must be loaded. */
struct profile *profile_read(const struct run *run, enum profile_detail detail);

/* The same, for a part of the run. `selection` must outlive the profile. */
struct profile *profile_read_part(const struct run *run, enum profile_detail detail,
                                  const struct selection *selection);

/* Those two dissolve the team. This one leaves each member with all of the profile but the `costs`
 * and `events_in_window` of the others' threads. */
struct profile *profile_read_share(const struct run *run, enum profile_detail detail,
                                   const struct selection *selection);
void profile_free(struct profile *profile);

/* Reads a thread's file again, and hands over its events in order, some thousands at a time.
 * Different threads may be replayed in parallel. */
void profile_replay(const struct profile *profile, const struct thread *thread,
                    void (*take)(const struct event *events, size_t count, void *data), void *data);

/* A weight in whole microseconds or events. */
static inline uint64_t profile_units(const struct profile *profile, uint64_t weight) {
    return profile->run->counts_events ? weight : (weight + 500) / 1000;
}

#endif
