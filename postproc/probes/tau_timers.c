#include "postproc/probes/tau_timers.h"

#include "postproc/probes/metrics.h"
#include "postproc/write/tau_file.h"

#include <inttypes.h>
#include <math.h>

/* The deepest path of these still leaves a row room for its samples. */
enum { MAX_TIMER_BYTES = 700, MAX_GROUP_BYTES = 200 };

struct row {
    struct timer_total total;
    struct cost context; /* the samples whose innermost timer this is */
    uint32_t node;
    bool is_measured;
    const char *group;
};

struct builder {
    const struct profile *profile;
    const struct call_tree *tree;
    struct tau_timers *result;
    GTree *paths, *flat; /* of struct row, by node and by label */
    bool with_contexts;
};

void append_timer_label(GString *text, const struct function *function, const char *reserved) {
    append_text(g_string_append_c(text, '\1'), bare_timer_name(function->name), reserved);
    shorten_text(text, 0, MAX_TIMER_BYTES);
}

static const char *name_of(const struct call_tree *tree, uint32_t node) {
    return node ? timer_of_label(call_tree_text(tree, node)) : ROOT_TIMER;
}

void append_timer_path(GString *text, const struct call_tree *tree, uint32_t node) {
    size_t start = text->len;
    for (; node_is_timer(tree, node); node = tree->nodes[node].parent)
        g_string_insert(g_string_insert(text, start, name_of(tree, node)), start, " => ");
    g_string_insert(text, start, ROOT_TIMER);
}

static int compare_numbers(const void *left, const void *right, void *data G_GNUC_UNUSED) {
    return (left > right) - (left < right);
}

static struct row *row_for(GTree *rows, uint32_t key, uint32_t node) {
    struct row *row = g_tree_lookup(rows, GUINT_TO_POINTER(key));
    if (row) return row;
    row = g_new0(struct row, 1);
    row->node = node;
    g_tree_insert(rows, GUINT_TO_POINTER(key), row);
    return row;
}

/* Also makes the rows of its callers. */
static struct row *path_row(struct builder *builder, uint32_t node) {
    for (uint32_t outer = node; outer; outer = builder->tree->nodes[outer].parent)
        row_for(builder->paths, outer, outer);
    return row_for(builder->paths, node, node);
}

static void add_measured(struct builder *builder, const struct probe_totals *totals) {
    GHashTableIter paths;
    g_hash_table_iter_init(&paths, totals->paths);
    for (void *key, *total; g_hash_table_iter_next(&paths, &key, &total);) {
        uint32_t stack = GPOINTER_TO_UINT(key), node = builder->tree->node_of_stack[stack];
        if (node && !node_is_timer(builder->tree, node)) continue;
        struct row *row = path_row(builder, node);
        timer_total_add(&row->total, total);
        row->is_measured = totals->has_amounts;
        uint64_t site = builder->profile->stacks.nodes[stack].label;
        if (stack)
            row->group =
                builder->profile->run->modules.timer_groups->pdata[site - FIRST_TIMER_SITE];
    }
}

/* A worker's samples lie under timers that ran on another thread. Those, and timers that did not
 * read this metric, get the sums of their samples. Returns the former's weight. */
static uint64_t add_sampled(struct builder *builder, const struct thread_tree *costs) {
    const struct call_tree *tree = builder->tree;
    uint64_t unmeasured = 0;
    for (size_t i = 0; i < costs->nodes->len; i++) {
        uint32_t node = g_array_index(costs->nodes, uint32_t, i), parent = tree->nodes[node].parent;
        if (parent && !node_is_timer(tree, parent)) continue;
        struct cost whole = costs->node_costs[node].self;
        cost_add(&whole, costs->node_costs[node].below);
        bool is_timer = node_is_timer(tree, node);
        struct row *row = path_row(builder, is_timer ? node : parent);
        if (!is_timer) cost_add(&row->context, whole);
        if (row->is_measured || !row->node) continue;
        *(is_timer ? &row->total.inclusive : &row->total.exclusive) += whole.weight;
        if (!is_timer) unmeasured += whole.weight;
        if (is_timer && !tree->nodes[node].outermost) row->total.nested += whole.weight;
    }
    return unmeasured;
}

static void add_row(struct builder *builder, const char *name, const struct timer_total *total,
                    const char *group, bool is_path) {
    g_autoptr(GString) groups = g_string_new(NULL);
    append_text(groups, group ? group : "TAU_DEFAULT", "\"");
    shorten_text(groups, 0, MAX_GROUP_BYTES);
    g_string_append(groups, is_path ? "|TAU_CALLPATH" : "");
    GString *text = g_string_append(g_string_append_c(builder->result->rows, '"'), name);
    append_tau_values(text, builder->profile, total, groups->str);
    builder->result->row_count++;
}

static void add_context(struct builder *builder, GString *name, const struct row *row) {
    bool is_path = name->len;
    if (!builder->with_contexts || !row->context.count) return;
    g_string_append_printf(name, "%s[CONTEXT] %s", is_path ? " => " : "",
                           name_of(builder->tree, row->node));
    struct timer_total total = {.calls = row->context.count, .inclusive = row->context.weight};
    add_row(builder, name->str, &total, "TAU_SAMPLE_CONTEXT", is_path);
}

static gboolean add_to_flat(void *key G_GNUC_UNUSED, void *value, void *data) {
    struct builder *builder = data;
    const struct row *path = value;
    struct row *flat =
        row_for(builder->flat, builder->tree->nodes[path->node].label + 1, path->node);
    timer_total_add(&flat->total, &path->total);
    cost_add(&flat->context, path->context);
    if (path->group) flat->group = path->group;
    return FALSE;
}

static gboolean write_flat(void *key G_GNUC_UNUSED, void *value, void *data) {
    struct builder *builder = data;
    struct row *row = value;
    g_autoptr(GString) name = g_string_new(NULL);
    row->total.inclusive -= row->total.nested;
    if (row->node)
        add_row(builder, name_of(builder->tree, row->node), &row->total, row->group, false);
    add_context(builder, name, row);
    return FALSE;
}

static gboolean write_path(void *key G_GNUC_UNUSED, void *value, void *data) {
    struct builder *builder = data;
    const struct row *row = value;
    g_autoptr(GString) name = g_string_new(NULL);
    append_timer_path(name, builder->tree, row->node);
    if (row->node) add_row(builder, name->str, &row->total, row->group, true);
    add_context(builder, name, row);
    return FALSE;
}

/* Neither reader can take "inf" or "nan". */
static double finite_part(double value) { return isnan(value) ? 0 : CLAMP(value, -1e308, 1e308); }

static gboolean write_event(void *name, void *value, void *text) {
    const struct event_total *event = value;
    size_t start = g_string_append_c(text, '"')->len;
    append_text(text, name, "=");
    shorten_text(text, start, MAX_TAU_NAME_BYTES);
    g_string_append_printf(text, "\" %" PRIu64 " %.16G %.16G %.16G %.16G\n", event->count,
                           finite_part(event->most), finite_part(event->least),
                           finite_part(event->sum / (double)event->count),
                           finite_part(event->squares));
    return FALSE;
}

void tau_timers_make(struct tau_timers *timers, const struct profile *profile,
                     const struct thread *thread, const struct call_tree *tree,
                     const struct thread_tree *costs, bool with_contexts) {
    *timers = (struct tau_timers){.rows = g_string_new(NULL), .events = g_string_new(NULL)};
    g_autoptr(GTree) paths = g_tree_new_full(compare_numbers, NULL, NULL, g_free);
    g_autoptr(GTree) flat = g_tree_new_full(compare_numbers, NULL, NULL, g_free);
    struct builder builder = {profile, tree, timers, paths, flat, with_contexts};
    struct probe_totals totals;
    probe_totals_init(&totals);
    probe_totals_add_thread(&totals, profile, thread);
    add_measured(&builder, &totals);
    uint64_t unmeasured = run_is_sampled(profile->run) ? add_sampled(&builder, costs) : 0;

    const struct row *root = path_row(&builder, 0);
    timers->root = (struct timer_total){
        .calls = MAX(1, thread->tally.threads),
        .child_calls = root->total.child_calls,
        .inclusive = root->is_measured ? root->total.inclusive : thread->weight,
        .exclusive = root->is_measured
                         ? root->total.exclusive - MIN(root->total.exclusive, unmeasured)
                     : with_contexts ? 0
                                     : root->context.weight};
    /* Earlier threads of its file may have had no timers. */
    if (root->is_measured && thread->tally.threads > 1)
        timers->root.inclusive = MAX(timers->root.inclusive, thread->weight);
    g_tree_foreach(paths, add_to_flat, &builder);
    g_tree_foreach(flat, write_flat, &builder);
    g_tree_foreach(paths, write_path, &builder);

    if (g_tree_nnodes(totals.events))
        g_string_printf(timers->events,
                        "%d userevents\n# eventname numevents max min mean sumsqr\n",
                        g_tree_nnodes(totals.events));
    g_tree_foreach(totals.events, write_event, timers->events);
    probe_totals_clear(&totals);
}

void tau_timers_clear(struct tau_timers *timers) {
    g_string_free(timers->rows, TRUE);
    g_string_free(timers->events, TRUE);
}
