/* One thread's costs on a call tree. Filling takes time for that thread's nodes alone. */
#ifndef EBS_THREAD_TREE_H
#define EBS_THREAD_TREE_H

#include "postproc/tree/call_tree.h"

struct split_cost {
    struct cost self, below; /* as the innermost frame, and as a caller */
};

/* Starts zeroed, and serves one thread after another on the same tree. */
struct thread_tree {
    GArray *nodes, *labels; /* of uint32_t, ascending: those that have a cost, but the root */
    struct split_cost *node_costs;
    struct split_cost *label_costs; /* `below` counts a recursive stack once */
};

void thread_tree_fill(struct thread_tree *costs, const struct call_tree *tree,
                      const struct thread *thread);
void thread_tree_clear(struct thread_tree *costs);

#endif
