/* Sums of a profile's costs, from which the views are made. */
#ifndef EBS_REPORT_COSTS_H
#define EBS_REPORT_COSTS_H

#include "postproc/tree/activity.h"
#include "postproc/tree/call_tree.h"

/* The variance that sampling gives a stack's weight; 0 for what was timed. */
double stack_variance(const struct profile *profile, uint32_t stack);

/* Half the width of a 95% confidence interval. */
double margin_of(double variance);

struct activity_cost {
    uint64_t weight, blocked;
    double variance;
};

void sum_activities(struct activity_cost sums[ACTIVITY_COUNT], const struct profile *profile,
                    const uint8_t *activities);

/* The call tree by function. */
struct weighed_tree {
    struct call_tree calls;
    uint64_t *self, *total; /* of each node */
};

void weighed_tree_init(struct weighed_tree *tree, const struct profile *profile);
void weighed_tree_clear(struct weighed_tree *tree);

enum grouping { BY_FUNCTION, BY_NAME, BY_LINE, BY_FILE, BY_MODULE };

/* Frames that count as one. A line is apart for each function; code without lines is grouped by
 * function, or for files by module. */
struct spot {
    const struct function *function; /* of one of the frames: if it can be, one with a line */
    const struct frame *frame;
    uint64_t self, total; /* `total` counts a recursive stack once */
    uint64_t blocked;     /* the part of `self` in which the thread was off the CPU */
    double variance;      /* of `self` */
};

/* [blocked] counts for its caller, and is a spot only where it has none. */
struct spots {
    const struct profile *profile;
    GArray *list;
    uint32_t *of_frame;
};

/* Sums `self`: of all stacks, or given their `activities`, of those that are work. */
void spots_init(struct spots *spots, const struct profile *profile, enum grouping grouping,
                const uint8_t *activities);
void spots_add_totals(struct spots *spots);
void spots_clear(struct spots *spots);

/* The number of the spot whose `self` the stack is, until the list is sorted. */
uint32_t spot_of_stack(const struct spots *spots, uint32_t stack);

static inline struct spot *spot_at(const GArray *list, size_t number) {
    return &g_array_index(list, struct spot, number);
}

/* Orders for spots, the costliest first. */
int spots_by_self(const void *left, const void *right);
int spots_by_total(const void *left, const void *right);

/* For an order that puts the larger first. */
#define DESCENDING(a, b) (((a) < (b)) - ((a) > (b)))

static inline bool is_python(const struct function *function) {
    return g_str_has_prefix(function->name, "py::");
}

/* NULL for a marked frame. */
const char *module_path(const struct profile *profile, const struct function *function);

static inline const struct frame *innermost_frame(const struct profile *profile, uint32_t stack) {
    struct frame_span span = profile->names.span_of_stack[stack];
    return names_frame(&profile->names, span.first + span.count - 1);
}

#endif
