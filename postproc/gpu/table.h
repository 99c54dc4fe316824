/* Rows that are found by a pair of numbers, and kept in the order in which they were added. */
#ifndef EBS_GPU_TABLE_H
#define EBS_GPU_TABLE_H

#include "postproc/support/trie.h"

#include <glib.h>

struct table {
    struct trie keys;
    GArray *rows;
};

static inline void table_init(struct table *table, size_t row_size) {
    trie_init(&table->keys);
    table->rows = g_array_new(FALSE, TRUE, row_size);
}

static inline void table_clear(struct table *table) {
    trie_clear(&table->keys);
    g_array_unref(table->rows);
}

/* The number of the row. If it is new, it is a copy of `first`. */
static inline uint32_t table_add(struct table *table, uint32_t a, uint64_t b, const void *first) {
    uint32_t number = trie_child(&table->keys, a, b) - 1;
    if (number == table->rows->len) g_array_append_vals(table->rows, first, 1);
    return number;
}

/* The row, which may move when another is added. A new one has the initializers that follow. */
#define TABLE_ROW(table, type, a, b, ...)                                                          \
    ((type *)table_row(table, table_add(table, a, b, &(type){__VA_ARGS__}), sizeof(type)))

static inline void *table_row(const struct table *table, uint32_t number, size_t size) {
    return table->rows->data + number * size;
}

#define FOR_EACH(type, row, array) /* NOLINTNEXTLINE: a type cannot be in parentheses */           \
    for (type *row = (type *)(array)->data; row - (type *)(array)->data < (array)->len; row++)

#endif
