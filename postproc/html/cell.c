#include "postproc/html/cell.h"

#include "postproc/support/arrays.h"

/* What the parts of a cell usually take. */
enum { HEAD_BYTES = 6, THINNED_ENTRY_BYTES = 3, MAX_QUANTA_FOR_ENTRY = 64 };

void cell_init(struct cell *cell, size_t context_count) {
    *cell = (struct cell){.weights = NEW_ARRAY(uint64_t, context_count),
                          .used = NEW_ARRAY(uint64_t, context_count / 64 + 1),
                          .used_words = NEW_ARRAY(uint64_t, context_count / 4096 + 1),
                          .context_count = context_count,
                          .entries = NEW_ARRAY(struct cell_entry, context_count)};
}

void cell_clear(struct cell *cell) {
    g_free(cell->weights);
    g_free(cell->used);
    g_free(cell->used_words);
    g_free(cell->entries);
}

static size_t take_lowest_bit(uint64_t *bits) {
    size_t lowest = __builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return lowest;
}

void cell_collect(struct cell *cell, struct cell *sum) {
    cell->entry_count = 0;
    for (size_t i = 0; i <= cell->context_count / 4096; i++)
        while (cell->used_words[i]) {
            size_t word = 64 * i + take_lowest_bit(&cell->used_words[i]);
            while (cell->used[word]) {
                uint32_t context = 64 * word + take_lowest_bit(&cell->used[word]);
                uint64_t weight = cell->weights[context];
                cell->weights[context] = 0;
                cell->entries[cell->entry_count++] = (struct cell_entry){context, weight};
                if (sum) cell_add(sum, context, weight);
            }
        }
}

static void append_varint(GString *out, uint64_t value) {
    for (; value > 127; value >>= 7) g_string_append_c(out, (char)(value | 128));
    g_string_append_c(out, (char)value);
}

static void append_entries(GString *out, const struct cell *cell) {
    uint32_t last = 0;
    for (size_t i = 0; i < cell->entry_count; i++) {
        append_varint(out, cell->entries[i].context - last);
        append_varint(out, cell->entries[i].weight);
        last = cell->entries[i].context;
    }
}

/* As many as leave about `wanted` entries: one that is heavier than a quantum takes several. */
static uint64_t choose_quanta(const struct cell *cell, uint64_t total, size_t wanted) {
    double quanta = (double)wanted;
    for (int round = 0; round < 2; round++) {
        uint64_t quantum = (uint64_t)((double)total / quanta), light = 0;
        size_t heavy = 0;
        for (size_t i = 0; i < cell->entry_count; i++) {
            bool is_heavy = cell->entries[i].weight > quantum;
            heavy += is_heavy;
            light += is_heavy ? 0 : cell->entries[i].weight;
        }
        if (heavy >= wanted) break;
        quanta = MAX(quanta, (double)(wanted - heavy) * (double)total / (double)MAX(light, 1));
        quanta = MIN(quanta, (double)wanted * MAX_QUANTA_FOR_ENTRY);
    }
    return (uint64_t)quanta;
}

/* Systematic sampling: evenly spaced marks along the summed weights, from a random start. */
static void thin(struct cell *cell, uint64_t total, uint64_t quanta, uint64_t seed) {
    seed = (seed ^ seed >> 31) * 0x9e3779b97f4a7c15U;
    seed = (seed ^ seed >> 32) * 0xd6e8feb86659fd93U;
    double start = (double)(seed >> 40) * 0x1p-24, scale = (double)quanta / (double)total;
    uint64_t passed = 0, marks = 0;
    size_t kept = 0;
    for (size_t i = 0; i < cell->entry_count; i++) {
        passed += cell->entries[i].weight;
        uint64_t reached = passed == total ? quanta : (uint64_t)((double)passed * scale + start);
        cell->entries[kept] = (struct cell_entry){cell->entries[i].context, reached - marks};
        kept += reached > marks;
        marks = reached;
    }
    cell->entry_count = kept;
}

void cell_write(struct cell *cell, GString *out, size_t bytes, uint64_t seed) {
    size_t start = out->len;
    if (cell->entry_count <= MAX(bytes / 2, 1)) {
        append_varint(out, 2 * cell->entry_count);
        append_entries(out, cell);
        if (out->len - start <= bytes || cell->entry_count <= 1) return;
        g_string_truncate(out, start);
    }
    uint64_t total = 0;
    for (size_t i = 0; i < cell->entry_count; i++) total += cell->entries[i].weight;
    size_t wanted = MAX(1, (bytes - MIN(bytes, HEAD_BYTES)) / THINNED_ENTRY_BYTES);
    uint64_t quanta = choose_quanta(cell, total, wanted);
    thin(cell, MAX(total, 1), quanta, seed);
    append_varint(out, 2 * cell->entry_count + 1);
    append_varint(out, total);
    append_varint(out, quanta);
    append_entries(out, cell);
}
