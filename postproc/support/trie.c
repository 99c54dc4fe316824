#include "postproc/support/trie.h"

#include "postproc/support/messages.h"

enum { FIRST_BITS = 10, MAX_BITS = 32 };

/* A table at most half full keeps probes short. */
static uint32_t capacity(const struct trie *trie) { return (uint32_t)1 << (trie->bits - 1); }

static void resize(struct trie *trie, unsigned bits) {
    if (bits > MAX_BITS) fail("the traces hold more than %u distinct stacks", capacity(trie));
    trie->bits = bits;
    g_free(trie->slots);
    trie->nodes = g_renew(struct trie_node, trie->nodes, capacity(trie));
    trie->slots = g_new0(uint32_t, (size_t)1 << bits);
    for (uint32_t i = 1; i < trie->count; i++)
        *trie_slot(trie, trie->nodes[i].parent, trie->nodes[i].label) = i;
}

void trie_init(struct trie *trie) {
    *trie = (struct trie){.count = 1};
    resize(trie, FIRST_BITS);
    trie->nodes[TRIE_ROOT] = (struct trie_node){0};
}

void trie_clear(struct trie *trie) {
    g_free(trie->nodes);
    g_free(trie->slots);
    *trie = (struct trie){0};
}

uint32_t trie_insert(struct trie *trie, uint32_t *slot, uint32_t parent, uint64_t label) {
    uint32_t node = trie->count++;
    trie->nodes[node] = (struct trie_node){label, parent};
    *slot = node;
    if (trie->count == capacity(trie)) resize(trie, trie->bits + 1);
    return node;
}

uint32_t *trie_add_all(struct trie *trie, const struct trie_node *nodes, uint32_t count) {
    uint32_t *numbers = g_new0(uint32_t, count);
    for (uint32_t i = 1; i < count; i++)
        numbers[i] = trie_child(trie, numbers[nodes[i].parent], nodes[i].label);
    return numbers;
}
