/* The callers and callees of some functions. */
#include "postproc/report/views/views.h"

static const struct column COLUMNS[] = {{"of", NULL, COLUMN_FUNCTION, COLUMN_FOR_DATA},
                                        {"percent", "share", COLUMN_PERCENT, 0},
                                        {"total", NULL, COLUMN_WEIGHT, 0},
                                        {"relation", "", COLUMN_WORD, 0},
                                        {"function", "function", COLUMN_FUNCTION, 0},
                                        {0}};

struct edge {
    uint32_t other;
    uint32_t counted; /* the latest node whose weight it has, or 0 */
    uint64_t weight;
};

static int heaviest_first(const void *left, const void *right) {
    return DESCENDING(((const struct edge *)left)->weight, ((const struct edge *)right)->weight);
}

/* The Python function that called a node, through the interpreter's frames; or NO_LABEL. */
static uint32_t python_caller(const struct names *names, const struct call_node *nodes,
                              uint32_t node) {
    if (!is_python(names_function(names, nodes[node].label))) return NO_LABEL;
    do node = nodes[node].parent;
    while (node && !is_python(names_function(names, nodes[node].label)));
    return nodes[node].label;
}

/* A stack counts once for an edge, however often recursion takes it. */
static GArray *sum_edges(const struct names *names, const struct weighed_tree *tree,
                         uint32_t function, bool to_callers) {
    bool in_python = is_python(names_function(names, function));
    const struct call_node *nodes = tree->calls.nodes;
    GArray *edges = g_array_new(FALSE, TRUE, sizeof(struct edge));
    g_array_set_size(edges, tree->calls.label_count);
    for (uint32_t i = 1; i < tree->calls.count; i++) {
        uint32_t callee = nodes[i].label,
                 caller = in_python ? python_caller(names, nodes, i) : nodes[nodes[i].parent].label;
        if (caller == NO_LABEL || (to_callers ? callee : caller) != function) continue;
        uint32_t other = to_callers ? caller : callee, above = i;
        struct edge *edge = &g_array_index(edges, struct edge, other);
        while (edge->counted && above > edge->counted) above = nodes[above].parent;
        if (above != edge->counted) *edge = (struct edge){other, i, edge->weight + tree->total[i]};
    }
    g_array_sort(edges, heaviest_first);
    return edges;
}

static void add_edges(struct report *report, struct report_table *table,
                      const struct weighed_tree *tree, const struct function *function,
                      bool to_callers, size_t top) {
    const struct names *names = &report->profile->names;
    g_autoptr(GArray) edges =
        sum_edges(names, tree, function - names_function(names, 0), to_callers);
    table->limit = table->row_count + MIN(top, edges->len);
    for (size_t i = 0; i < edges->len; i++) {
        const struct edge *edge = &g_array_index(edges, struct edge, i);
        if (!edge->weight) break;
        ADD_ROW(table, TEXT(function->name), SHARE_AND_WEIGHT(report, edge->weight),
                TEXT(to_callers ? "called by" : "calls"),
                TEXT(names_function(names, edge->other)->name));
    }
}

void view_callers(struct report *report, const struct query *query) {
    g_autoptr(GArray) chosen = choose_functions(report, query, false);
    struct weighed_tree tree;
    weighed_tree_init(&tree, report->profile);
    for (size_t i = 0; i < chosen->len; i++) {
        const struct spot *spot = spot_at(chosen, i);
        struct report_table *table =
            report_add_table(report, "callers", function_title(report, spot), COLUMNS, 0);
        add_edges(report, table, &tree, spot->function, true, query->top);
        add_edges(report, table, &tree, spot->function, false, query->top);
    }
    weighed_tree_clear(&tree);
}
