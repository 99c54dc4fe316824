/* The costliest nodes of the call tree, from the top down. */
#include "postproc/report/views/views.h"
#include "postproc/support/arrays.h"

static const struct column COLUMNS[] = {{"total_percent", "total", COLUMN_PERCENT, 0},
                                        {"total", NULL, COLUMN_WEIGHT, 0},
                                        {"self_percent", "self", COLUMN_PERCENT, 0},
                                        {"self", NULL, COLUMN_WEIGHT, COLUMN_FOR_DATA},
                                        {"depth", NULL, COLUMN_DEPTH, 0},
                                        {"function", "function", COLUMN_FUNCTION, 0},
                                        {0}};

static int costliest_first(const void *left, const void *right, void *totals) {
    const uint64_t *total = totals;
    return DESCENDING(total[*(const uint32_t *)left], total[*(const uint32_t *)right]);
}

struct links {
    uint32_t first_callee, next; /* 0 for none */
};

/* Where a library calls only more of itself, that becomes the library's own time. */
static void close_libraries(struct weighed_tree *tree, const struct profile *profile,
                            const uint8_t *activities) {
    const struct call_node *nodes = tree->calls.nodes;
    g_autofree bool *in_library = NEW_ARRAY(bool, tree->calls.count);
    g_autofree bool *leads_out = NEW_ARRAY(bool, tree->calls.count);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        bool is_own = activities[i] == ACTIVITY_WORK || activities[i] == ACTIVITY_BLOCKED;
        (is_own ? leads_out : in_library)[tree->calls.node_of_stack[i]] = true;
    }
    for (uint32_t i = 1; i < tree->calls.count; i++)
        in_library[i] |= in_library[nodes[i].parent] && !leads_out[i];
    for (uint32_t i = tree->calls.count; i-- > 1;) {
        uint32_t parent = nodes[i].parent;
        leads_out[parent] |= leads_out[i];
        if (leads_out[i] || !in_library[parent]) continue;
        tree->self[parent] += tree->total[i];
        tree->total[i] = 0;
    }
}

void view_tree(struct report *report, const struct query *query) {
    struct weighed_tree tree;
    weighed_tree_init(&tree, report->profile);
    if (!query->opens_libraries) close_libraries(&tree, report->profile, query->activities);
    const struct call_node *nodes = tree.calls.nodes;
    g_autoptr(GArray) ranking = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 1; i < tree.calls.count; i++)
        if (tree.total[i]) g_array_append_val(ranking, i);
    /* The sort is stable, so a caller comes before its callees, and the first few form a tree. */
    g_array_sort_with_data(ranking, costliest_first, tree.total);
    size_t shown = MIN(query->top, ranking->len);
    g_autofree struct links *links = NEW_ARRAY(struct links, tree.calls.count);
    for (size_t i = shown; i-- > 0;) {
        uint32_t node = g_array_index(ranking, uint32_t, i);
        links[node].next = links[nodes[node].parent].first_callee;
        links[nodes[node].parent].first_callee = node;
    }

    struct report_table *table = report_add_table(report, "tree", "Call tree", COLUMNS, SIZE_MAX);
    table->omitted = ranking->len - shown;
    for (uint32_t node = links[0].first_callee; node;) {
        ADD_ROW(table, SHARE_AND_WEIGHT(report, tree.total[node]),
                SHARE_AND_WEIGHT(report, tree.self[node]), NUMBER(nodes[node].depth),
                TEXT(names_function(&report->profile->names, nodes[node].label)->name));
        uint32_t next = links[node].first_callee;
        for (; node && !next; node = nodes[node].parent) next = links[node].next;
        node = next;
    }
    weighed_tree_clear(&tree);
}
