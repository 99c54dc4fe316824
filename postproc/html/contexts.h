/* What the report's weights belong to. A context is a call path and a category of time. However
 * many stacks a run has, the contexts are bounded: light callers merge into "[omitted]". */
#ifndef EBS_HTML_CONTEXTS_H
#define EBS_HTML_CONTEXTS_H

#include "postproc/html/catalog.h"
#include "postproc/tree/activity.h"

/* After those of enum thread_activity. */
enum { CATEGORY_KERNEL = ACTIVITY_COUNT, CATEGORY_TRANSFER, CATEGORY_OPENACC, CATEGORY_COUNT };

static inline bool category_is_gpus(unsigned category) { return category >= CATEGORY_KERNEL; }

/* Every stack, before any bound. */
struct stack_set {
    struct catalog catalog;
    struct trie paths; /* of places */
    struct trie ends;  /* a path and a category, from 1 */
    GArray *weights;   /* of uint64_t, for each end */
    GArray *entries;   /* of uint8_t: the library activity that a function starts; may end early */
};

void stack_set_init(struct stack_set *set);
void stack_set_clear(struct stack_set *set);

/* Returns the number of the end. */
uint32_t stack_set_add(struct stack_set *set, uint32_t path, unsigned category, uint64_t weight);

/* Returns the end of each of the profile's stacks; 0 without a weight. The caller frees it. */
uint32_t *stack_set_add_profile(struct stack_set *set, const struct profile *profile);

struct context {
    uint32_t node, category;
};

/* Both lists are the same for any order in which the stacks were added. */
struct contexts {
    struct trie_node *nodes; /* depth first, from the root; a label is a place */
    uint32_t node_count;
    GArray *list;         /* of struct context, by category and then by node */
    uint32_t *of_end;     /* for each end of the set, its context */
    double omitted_share; /* of the CPU's or the GPU's weight, whichever has lost more callers */
};

/* `max_nodes` is at least 16. It may add to the set's catalog. */
void contexts_init(struct contexts *contexts, struct stack_set *set, uint32_t max_nodes);
void contexts_clear(struct contexts *contexts);

#endif
