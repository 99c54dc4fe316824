/* Numbers the paths of a tree as they appear, or any other pairs of numbers. Every frame of every
 * sample passes through here. */
#ifndef EBS_TRIE_H
#define EBS_TRIE_H

#include <stdint.h>

enum { TRIE_ROOT = 0 };

struct trie_node {
    uint64_t label;
    uint32_t parent; /* in a tree, a lower number than the node's own */
};

struct trie {
    struct trie_node *nodes;
    uint32_t count;  /* the root included */
    uint32_t *slots; /* open addressing; TRIE_ROOT marks a free slot */
    unsigned bits;   /* the table has 2^bits slots */
};

void trie_init(struct trie *trie);
void trie_clear(struct trie *trie);

/* Adds the paths of another trie. Returns the number that each has here; the caller frees it. */
uint32_t *trie_add_all(struct trie *trie, const struct trie_node *nodes, uint32_t count);

/* For trie_child(): makes the node that belongs in a free slot. */
uint32_t trie_insert(struct trie *trie, uint32_t *slot, uint32_t parent, uint64_t label);

/* The slot that holds the child, or that would. */
static inline uint32_t *trie_slot(const struct trie *trie, uint32_t parent, uint64_t label) {
    uint64_t hash = label * 0x9e3779b97f4a7c15U;
    hash = ((hash ^ hash >> 32) + parent) * 0xd6e8feb86659fd93U;
    uint64_t mask = ((uint64_t)1 << trie->bits) - 1;
    for (uint64_t i = hash >> (64 - trie->bits);; i = (i + 1) & mask) {
        const struct trie_node *node = &trie->nodes[trie->slots[i]];
        if (!trie->slots[i] || (node->label == label && node->parent == parent))
            return &trie->slots[i];
    }
}

/* The child of `parent` with `label`, which is added if it is new. May move `nodes`. */
static inline uint32_t trie_child(struct trie *trie, uint32_t parent, uint64_t label) {
    uint32_t *slot = trie_slot(trie, parent, label);
    return *slot ? *slot : trie_insert(trie, slot, parent, label);
}

#endif
