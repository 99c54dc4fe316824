/* A cell holds a weight for each context, and is written in a bounded number of entries.
 *
 *     entries * 2 + thinned, [total, quanta,] then for each entry: context less the last, amount
 *
 * All are varints. An amount is a weight, or in a thinned cell a number of total / quanta.
 */
#ifndef EBS_HTML_CELL_H
#define EBS_HTML_CELL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct cell_entry {
    uint32_t context;
    uint64_t weight;
};

/* The bitmaps list the contexts in order, without a sort. */
struct cell {
    uint64_t *weights;
    uint64_t *used, *used_words; /* a bit for each context, and for each word of those bits */
    size_t context_count;
    struct cell_entry *entries;
    size_t entry_count;
};

void cell_init(struct cell *cell, size_t context_count);
void cell_clear(struct cell *cell);

static inline void cell_add(struct cell *cell, uint32_t context, uint64_t weight) {
    if (!weight) return;
    cell->weights[context] += weight;
    cell->used[context / 64] |= (uint64_t)1 << context % 64;
    cell->used_words[context / 4096] |= (uint64_t)1 << context / 64 % 64;
}

/* Empties the cell into its `entries`, and adds those to `sum` unless that is NULL. */
void cell_collect(struct cell *cell, struct cell *sum);

/* Appends what was collected. If it takes more than about `bytes`, it is sampled again: the total
 * stays exact, and each context, and each run of them, is within one quantum and has no bias.
 * `seed` should differ from cell to cell. */
void cell_write(struct cell *cell, GString *out, size_t bytes, uint64_t seed);

#endif
