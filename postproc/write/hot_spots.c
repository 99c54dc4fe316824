/* Running and waiting are ranked apart: an MPI library's idle threads would else drown the work. */
#include "postproc/tree/call_tree.h"
#include "postproc/write/report.h"

#include <inttypes.h>

enum { MAX_NAME_BYTES = 200 };

struct row {
    uint32_t function;
    uint32_t caller; /* of a wait; else NO_LABEL */
    uint64_t self, total;
};

struct table {
    const struct profile *profile;
    GArray *rows;
    uint64_t weight;
};

static const struct function *function_at(const struct profile *profile,
                                          const struct call_tree *tree, uint32_t node) {
    return names_function(&profile->names, tree->nodes[node].label);
}

/* Takes the waits out of `self`. Each has a row for the call that waited and its nearest caller in
 * another module, as "poll" alone says little. */
static void take_waits(struct table *waits, const struct call_tree *tree, uint64_t *self) {
    const struct profile *profile = waits->profile;
    struct trie known;
    trie_init(&known);
    for (uint32_t i = 1; i < tree->count; i++) {
        if (!self[i] || function_at(profile, tree, i)->mark != MARK_BLOCKED) continue;
        uint32_t call = tree->nodes[i].parent ? tree->nodes[i].parent : i, caller = call;
        uint32_t module = function_at(profile, tree, call)->module;
        while (caller && function_at(profile, tree, caller)->module == module)
            caller = tree->nodes[caller].parent;
        struct row row = {tree->nodes[call].label, tree->nodes[caller].label, 0, 0};
        uint32_t number = trie_child(&known, row.function, row.caller) - 1;
        if (number == waits->rows->len) g_array_append_val(waits->rows, row);
        g_array_index(waits->rows, struct row, number).self += self[i];
        waits->weight += self[i];
        self[i] = 0;
    }
    trie_clear(&known);
}

static void add_functions(struct table *running, const struct call_tree *tree, uint64_t *weights) {
    for (uint32_t i = 0; i < tree->label_count; i++)
        g_array_append_vals(running->rows, &(struct row){.function = i, .caller = NO_LABEL}, 1);
    struct row *rows = (struct row *)running->rows->data;
    for (uint32_t i = 1; i < tree->count; i++) rows[tree->nodes[i].label].self += weights[i];
    for (uint32_t i = tree->count; i-- > 1;) {
        const struct call_node *node = &tree->nodes[i];
        weights[node->parent] += weights[i];
        if (node->outermost) rows[node->label].total += weights[i];
    }
    running->weight = weights[0];
}

static int by_self(const void *left, const void *right) {
    uint64_t a = ((const struct row *)left)->self, b = ((const struct row *)right)->self;
    return (a < b) - (a > b);
}

static int by_total(const void *left, const void *right) {
    uint64_t a = ((const struct row *)left)->total, b = ((const struct row *)right)->total;
    return (a < b) - (a > b);
}

static void write_weight(FILE *out, const struct table *table, uint64_t weight) {
    fprintf(out, "%6.1f%% ", 100.0 * (double)weight / (double)table->weight);
    if (table->profile->run->counts_events)
        fprintf(out, "%15" PRIu64 " ", weight);
    else
        fprintf(out, "%10.3f ", (double)weight / 1e9);
}

static void append_name(GString *text, const struct function *function) {
    size_t start = text->len;
    append_text(text, function->name, "");
    shorten_text(text, start, MAX_NAME_BYTES);
}

static void write_row(FILE *out, const struct table *table, const struct row *row) {
    const struct profile *profile = table->profile;
    const struct function *function = names_function(&profile->names, row->function);
    g_autoptr(GString) text = g_string_new(NULL);
    append_name(text, function);
    if (row->caller != NO_LABEL) {
        function = names_function(&profile->names, row->caller);
        append_name(g_string_append(text, " from "), function);
    }
    if (function->named && !function->mark) {
        const char *module = modules_get(&profile->run->modules, function->module)->path;
        append_text(g_string_append(text, "  ("), base_name(module), "");
        g_string_append_c(text, ')');
    }
    write_weight(out, table, row->self);
    if (row->total) write_weight(out, table, row->total);
    fprintf(out, " %s\n", text->str);
}

static void write_heading(FILE *out, const struct table *running, const char *title) {
    bool counts_events = running->profile->run->counts_events;
    const char *unit = counts_events ? "         events" : "   seconds";
    fprintf(out, "\n%s", title);
    if (!counts_events) fprintf(out, ", in %.3f s of running", (double)running->weight / 1e9);
    fprintf(out, "\n   self %s   total %s  function\n", unit, unit);
}

static void write_running(FILE *out, struct table *running, size_t top) {
    const struct row *rows = (const struct row *)running->rows->data;
    write_heading(out, running, "Hot spots");
    g_array_sort(running->rows, by_self);
    for (size_t i = 0; i < MIN(top, running->rows->len) && rows[i].self; i++)
        write_row(out, running, &rows[i]);

    g_array_sort(running->rows, by_total);
    for (size_t i = 0, shown = 0; i < running->rows->len && shown < top; i++) {
        if (rows[i].total == rows[i].self) continue;
        if (!shown++) write_heading(out, running, "Callers");
        write_row(out, running, &rows[i]);
    }
}

static void write_waits(FILE *out, struct table *waits, size_t top) {
    fprintf(out, "\nWaits, in %.3f s blocked\n  share    seconds  call\n",
            (double)waits->weight / 1e9);
    g_array_sort(waits->rows, by_self);
    for (size_t i = 0; i < MIN(top, waits->rows->len); i++)
        write_row(out, waits, &g_array_index(waits->rows, struct row, i));
}

void write_hot_spots(FILE *out, const struct profile *profile, size_t top) {
    struct table running = {profile, g_array_new(FALSE, FALSE, sizeof(struct row)), 0};
    struct table waits = {profile, g_array_new(FALSE, FALSE, sizeof(struct row)), 0};
    struct call_tree tree;
    call_tree_by_function(&tree, profile);
    g_autofree uint64_t *weights = call_tree_self_weights(&tree, profile);
    take_waits(&waits, &tree, weights);
    add_functions(&running, &tree, weights);
    call_tree_clear(&tree);

    if (running.weight) write_running(out, &running, top);
    if (waits.weight) write_waits(out, &waits, top);
    if (!running.weight && !waits.weight) fputs("\nNothing was sampled.\n", out);
    g_array_unref(running.rows);
    g_array_unref(waits.rows);
}
