/* Numbers the paths of a tree as they appear, or any other pairs of numbers. Every frame of every
 * sample passes through here. */
#ifndef EBS_TRIE_H
#define EBS_TRIE_H

#include <stdbool.h>
#include <stdint.h>

enum { TRIE_ROOT = 0 };

struct trie_node {
    uint64_t label;
    uint32_t parent; /* in a tree, a lower number than the node's own */
};

struct trie {
    struct trie_node *nodes;
    uint32_t count; /* the root included */
    uint32_t highest_parent;
    /* Open addressing; TRIE_ROOT marks a free slot. A node that directly follows its parent needs
     * none, so the tail of a new stack costs no access to the table. */
    uint32_t *slots;
    uint32_t used_slots;
    unsigned shift; /* the table has 2^(64 - shift) slots */
};

void trie_init(struct trie *trie);
void trie_clear(struct trie *trie);

/* Adds the paths of another trie. Returns the number that each has here; the caller frees it. */
uint32_t *trie_add_all(struct trie *trie, const struct trie_node *nodes, uint32_t count);

/* For trie_child(): adds a child that is not there. */
uint32_t trie_insert(struct trie *trie, uint32_t parent, uint64_t label);

static inline bool trie_node_is(const struct trie *trie, uint32_t node, uint32_t parent,
                                uint64_t label) {
    return trie->nodes[node].label == label && trie->nodes[node].parent == parent;
}

/* For trie_find(): the slot that holds the child, or that would. */
static inline uint32_t *trie_table_slot(const struct trie *trie, uint32_t parent, uint64_t label) {
    uint64_t hash = (label + ((uint64_t)parent << 24)) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    for (uint64_t i = hash >> trie->shift;; i = (i + 1) & UINT64_MAX >> trie->shift)
        if (!trie->slots[i] || trie_node_is(trie, trie->slots[i], parent, label))
            return &trie->slots[i];
}

/* The child of `parent` with `label`, or TRIE_ROOT if there is none. */
static inline uint32_t trie_find(const struct trie *trie, uint32_t parent, uint64_t label) {
    if (parent < trie->count - 1) {
        if (trie_node_is(trie, parent + 1, parent, label)) return parent + 1;
    } else if (parent > trie->highest_parent) {
        return TRIE_ROOT;
    }
    return *trie_table_slot(trie, parent, label);
}

/* The same, but it is added if it is new. May move `nodes`. */
static inline uint32_t trie_child(struct trie *trie, uint32_t parent, uint64_t label) {
    uint32_t child = trie_find(trie, parent, label);
    return child ? child : trie_insert(trie, parent, label);
}

#endif
