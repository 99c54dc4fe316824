#include "postproc/support/trie.h"

#include "postproc/support/messages.h"

enum { FIRST_BITS = 10, CACHED_SLOTS = 1 << 16, MAX_NODES = INT32_MAX };

static uint64_t slot_count(const struct trie *trie) { return (UINT64_MAX >> trie->shift) + 1; }

/* A second probe is a mispredicted branch, so a table that fits the cache is kept emptier. */
static bool is_crowded(const struct trie *trie) {
    return trie->used_slots > slot_count(trie) / (slot_count(trie) < CACHED_SLOTS ? 16 : 2);
}

static void resize_table(struct trie *trie, unsigned shift) {
    trie->shift = shift;
    g_free(trie->slots);
    trie->slots = g_new0(uint32_t, slot_count(trie));
    for (uint32_t i = 1; i < trie->count; i++)
        if (trie->nodes[i].parent != i - 1)
            *trie_table_slot(trie, trie->nodes[i].parent, trie->nodes[i].label) = i;
}

void trie_init(struct trie *trie) {
    *trie = (struct trie){.nodes = g_new0(struct trie_node, 1), .count = 1};
    resize_table(trie, 64 - FIRST_BITS);
}

void trie_clear(struct trie *trie) {
    g_free(trie->nodes);
    g_free(trie->slots);
    *trie = (struct trie){0};
}

uint32_t trie_insert(struct trie *trie, uint32_t parent, uint64_t label) {
    uint32_t node = trie->count++;
    if (node == MAX_NODES) fail("the traces hold more than %u distinct stacks", node);
    bool is_power_of_two = (node & (node - 1)) == 0;
    if (is_power_of_two) trie->nodes = g_renew(struct trie_node, trie->nodes, (size_t)2 * node);
    trie->nodes[node] = (struct trie_node){label, parent};
    trie->highest_parent = MAX(trie->highest_parent, parent);
    if (parent == node - 1) return node;
    *trie_table_slot(trie, parent, label) = node;
    trie->used_slots++;
    if (is_crowded(trie)) resize_table(trie, trie->shift - 1);
    return node;
}

uint32_t *trie_add_all(struct trie *trie, const struct trie_node *nodes, uint32_t count) {
    uint32_t *numbers = g_new0(uint32_t, count);
    for (uint32_t i = 1; i < count; i++)
        numbers[i] = trie_child(trie, numbers[nodes[i].parent], nodes[i].label);
    return numbers;
}
