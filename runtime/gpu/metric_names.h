/* The names of GPU counters: nvprof's, in terms of Perfworks', and lists of either. */
#ifndef EBS_GPU_METRIC_NAMES_H
#define EBS_GPU_METRIC_NAMES_H

#include "runtime/system/text.h"

enum { MAX_METRICS = 100, MAX_METRIC_NAME = 160, MAX_TERMS = 3, MAX_SUGGESTIONS = 3 };

struct nvprof_metric {
    const char *name;
    bool is_event;
    const char *description;
    struct {
        double factor;
        const char *counter; /* NULL after the last */
    } terms[MAX_TERMS];      /* the value is their sum */
};

/* It ends with one that has no name. */
extern const struct nvprof_metric nvprof_metrics[];

/* Returns NULL if nvprof had no such name, or we have no equivalent. */
const struct nvprof_metric *nvprof_metric_named(const char *name);

/* Takes the next name, without blanks, from a list with commas. Commas within brackets are part of
 * the name, as in a C++ function's. Returns false at the end. */
bool next_in_list(const char **list, struct text *name);

/* Refuses what can be told without a GPU, with a sentence in `problem`. */
bool metric_list_check(const char *list, struct text *problem);

/* The known names that are nearest to a wrong one. Start with only `wrong` set. */
struct suggestions {
    const char *wrong;
    const char *names[MAX_SUGGESTIONS]; /* borrowed */
    size_t distances[MAX_SUGGESTIONS];
};

void suggestions_offer(struct suggestions *suggestions, const char *name);

/* "the nearest are A, B, C", and how to list all. */
void suggestions_tell(const struct suggestions *suggestions, const char *prefix, struct text *text);

#endif
