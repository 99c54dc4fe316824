/* A profile's stacks as one output sees them: it gives each frame a label, and paths with equal
 * labels merge. */
#ifndef EBS_CALL_TREE_H
#define EBS_CALL_TREE_H

#include "postproc/tree/profile.h"

#define NO_LABEL UINT32_MAX /* leaves the frame out */

struct call_node {
    uint32_t parent, label;
    uint32_t depth; /* the root's is 0 */
    /* No caller has the same label. Summing only such nodes counts recursion once. */
    bool outermost;
};

/* Node 0 is the root, and has no label. Nodes are in depth-first order, with children in order of
 * label, so they are the same every time. */
struct call_tree {
    struct call_node *nodes;
    uint32_t count, label_count;
    uint32_t *node_of_stack;
    GPtrArray *texts; /* of each label, in a tree made by text; else NULL */
};

/* `labels` has one for each frame of the profile's names. */
void call_tree_by_label(struct call_tree *tree, const struct profile *profile,
                        const uint32_t *labels, uint32_t label_count);

/* The labels are the numbers of the functions. */
void call_tree_by_function(struct call_tree *tree, const struct profile *profile);

struct tree_naming {
    /* Appends the frame's text, or nothing to leave it out. */
    void (*name)(GString *text, const struct frame *frame, const struct function *function,
                 const void *data);
    const void *data;
    /* Unless 0: once a path's texts, each with `overhead` added, pass this many bytes, all further
     * frames but the innermost become one, "[omitted]". */
    size_t max_path, overhead;
};

/* The labels are in the order of their texts. */
void call_tree_by_text(struct call_tree *tree, const struct profile *profile,
                       const struct tree_naming *naming);

void call_tree_clear(struct call_tree *tree);

/* The place that each node of a trie has in such a tree. The caller frees it. */
uint32_t *depth_first_order(const struct trie *trie, uint32_t label_count);

/* The weight of each node itself, over all threads. The caller frees it. */
uint64_t *call_tree_self_weights(const struct call_tree *tree, const struct profile *profile);

/* The deepest node on the paths to both. In depth-first order, the later one cannot be it. */
static inline uint32_t call_tree_common_caller(const struct call_tree *tree, uint32_t a,
                                               uint32_t b) {
    while (a != b) {
        if (a > b)
            a = tree->nodes[a].parent;
        else
            b = tree->nodes[b].parent;
    }
    return a;
}

static inline const char *call_tree_text(const struct call_tree *tree, uint32_t node) {
    return tree->texts->pdata[tree->nodes[node].label];
}

#endif
