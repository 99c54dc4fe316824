/* The part of a run that the user asks about. A profile read with a selection holds only that
 * part, in its costs and in its replays, so no output need know of it. */
#ifndef EBS_SELECTION_H
#define EBS_SELECTION_H

#include "postproc/tree/profile.h"

struct number_range {
    uint64_t first, last;
};

/* Zeroed, it selects everything. */
struct selection {
    GArray *ranks, *threads; /* of struct number_range; threads by their `number` */
    uint64_t from_us, to_us; /* since the run's start; `to_us` is 0 for no end */
    char **names, **ignored; /* patterns: a stack must hold one of the first, none of the second */
    char **timers;           /* a stack must lie in one of these */
    unsigned hidden_activities; /* a bit for each enum thread_activity */
    bool is_beyond_cpu; /* the patterns are meant for other names than those in the CPU's stacks */
    char *description;  /* the options that made it, or NULL if the user gave none */
};

void selection_clear(struct selection *selection);

/* Accepts NULL. */
static inline bool selects_times(const struct selection *selection) {
    return selection && (selection->from_us || selection->to_us);
}

/* Whether more is hidden than the idle time, which views hide unasked. Accepts NULL. */
bool selects_activities(const struct selection *selection);

/* The GPU's own tables and rows cannot be cut by a timer or an activity, and are then left out. */
static inline bool selection_keeps_gpu(const struct selection *selection) {
    return !selection || !(selection->timers || selects_activities(selection));
}

/* Whether `pattern`, in which * and ? are wild, occurs in `name` or in a short form of it. */
bool name_matches(const char *pattern, const char *name);

/* `patterns` may be NULL. */
bool name_matches_any(char *const *patterns, const char *name);

/* Tells of each pattern that matches none of `names`; `noun` says what one of those is. */
void say_unmatched(const struct selection *selection, const GPtrArray *names, const char *noun);

/* Whether a time in the process's raw files is in the selected part of the run. */
bool time_is_selected(const struct profile *profile, const struct process *process,
                      uint64_t time_us);

/* The steps of profile_read(), which do nothing if the profile has no selection. */

/* Drops the other threads. Fails if none is left. */
void select_threads(struct profile *profile);

/* Drops the events outside the time window, and cuts waits and ticks to fit it. */
void select_times(const struct profile *profile, const struct thread *thread,
                  struct event_batch *batch);

/* Takes the costs from the other stacks, once they have names. */
void select_stacks(struct profile *profile);

/* For a replay: the other stacks become the root, which shows as a gap. */
void blank_hidden_stacks(const struct profile *profile, struct event_batch *batch);

#endif
