#include "postproc/support/arrays.h"
#include "postproc/tree/call_tree.h"
#include "postproc/write/report.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NAME_BYTES = 200 };

struct spot {
    uint32_t function;
    bool blocked; /* the row stands for the function's waits */
    uint64_t self, total;
};

/* Two rows for each function. Waits are told apart by caller: "[blocked]" alone says little. */
static GArray *find_spots(const struct profile *profile) {
    struct call_tree tree;
    call_tree_by_function(&tree, profile);
    g_autofree uint64_t *self = call_tree_self_weights(&tree, profile);
    g_autofree uint64_t *below = NEW_ARRAY(uint64_t, tree.count);
    GArray *spots = g_array_new(FALSE, FALSE, sizeof(struct spot));
    for (size_t i = 0; i < 2 * (size_t)tree.label_count; i++)
        g_array_append_vals(spots, &(struct spot){.function = i / 2, .blocked = i % 2}, 1);

    for (uint32_t i = tree.count; i-- > 1;) {
        const struct call_node *node = &tree.nodes[i];
        below[node->parent] += self[i] + below[i];
        bool waits =
            node->parent && names_function(&profile->names, node->label)->mark == MARK_BLOCKED;
        size_t row = waits ? 2 * (size_t)tree.nodes[node->parent].label + 1 : 2 * node->label;
        struct spot *spot = &g_array_index(spots, struct spot, row);
        spot->self += self[i];
        if (node->outermost) spot->total += self[i] + below[i];
    }
    call_tree_clear(&tree);
    return spots;
}

static int by_self(const void *left, const void *right) {
    uint64_t a = ((const struct spot *)left)->self, b = ((const struct spot *)right)->self;
    return (a < b) - (a > b);
}

static int by_total(const void *left, const void *right) {
    uint64_t a = ((const struct spot *)left)->total, b = ((const struct spot *)right)->total;
    return (a < b) - (a > b);
}

static void write_weight(FILE *out, const struct profile *profile, uint64_t weight) {
    fprintf(out, "%6.1f%% ", 100.0 * (double)weight / (double)profile->weight);
    if (profile->run->counts_events)
        fprintf(out, "%15" PRIu64 " ", weight);
    else
        fprintf(out, "%10.3f ", (double)weight / 1e9);
}

static void write_spot(FILE *out, const struct profile *profile, const struct spot *spot) {
    const struct function *function = names_function(&profile->names, spot->function);
    g_autoptr(GString) text = g_string_new(NULL);
    append_text(text, function->name, "");
    shorten_text(text, 0, MAX_NAME_BYTES);
    if (spot->blocked) g_string_append(text, " [blocked]");
    if (function->named && !function->mark) {
        const char *module = modules_get(&profile->run->modules, function->module)->path;
        append_text(g_string_append(text, "  ("), base_name(module), "");
        g_string_append_c(text, ')');
    }
    write_weight(out, profile, spot->self);
    write_weight(out, profile, spot->total);
    fprintf(out, " %s\n", text->str);
}

static void write_heading(FILE *out, const struct profile *profile, const char *title) {
    const char *unit = profile->run->counts_events ? "         events" : "   seconds";
    fprintf(out, "\n%s\n   self %s   total %s  function\n", title, unit, unit);
}

void write_hot_spots(FILE *out, const struct profile *profile, size_t top) {
    if (!profile->weight) {
        fputs("\nNothing was sampled.\n", out);
        return;
    }
    g_autoptr(GArray) spots = find_spots(profile);
    const struct spot *rows = (const struct spot *)spots->data;

    write_heading(out, profile, "Hot spots");
    g_array_sort(spots, by_self);
    for (size_t i = 0; i < MIN(top, spots->len) && rows[i].self; i++)
        write_spot(out, profile, &rows[i]);

    g_array_sort(spots, by_total);
    for (size_t i = 0, shown = 0; i < spots->len && shown < top; i++) {
        if (rows[i].total == rows[i].self) continue;
        if (!shown++) write_heading(out, profile, "Callers");
        write_spot(out, profile, &rows[i]);
    }
}
