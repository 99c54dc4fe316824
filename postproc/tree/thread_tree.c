#include "postproc/tree/thread_tree.h"

#include "postproc/support/arrays.h"

static bool has_cost(const struct split_cost *cost) {
    return cost->self.count || cost->below.count;
}

static void forget(GArray *used, struct split_cost *costs) {
    for (size_t i = 0; i < used->len; i++)
        costs[g_array_index(used, uint32_t, i)] = (struct split_cost){0};
    g_array_set_size(used, 0);
}

static int compare_numbers(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Lists the nodes and their callers, which get a count of 1 below them to show that they are. */
static void add_self_costs(struct thread_tree *costs, const struct call_tree *tree,
                           const struct thread *thread) {
    for (size_t i = 0; i < thread->costs->len; i++) {
        const struct stack_cost *entry = &g_array_index(thread->costs, struct stack_cost, i);
        uint32_t node = tree->node_of_stack[entry->stack];
        cost_add(&costs->node_costs[node].self, entry->cost);
        for (; node && !costs->node_costs[node].below.count; node = tree->nodes[node].parent) {
            costs->node_costs[node].below.count = 1;
            g_array_append_val(costs->nodes, node);
        }
    }
    g_array_sort(costs->nodes, compare_numbers);
}

void thread_tree_fill(struct thread_tree *costs, const struct call_tree *tree,
                      const struct thread *thread) {
    if (!costs->nodes)
        *costs = (struct thread_tree){g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                      g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                      NEW_ARRAY(struct split_cost, tree->count),
                                      NEW_ARRAY(struct split_cost, tree->label_count)};
    forget(costs->nodes, costs->node_costs);
    forget(costs->labels, costs->label_costs);
    costs->node_costs[0] = (struct split_cost){0};
    add_self_costs(costs, tree, thread);

    for (size_t i = costs->nodes->len; i-- > 0;) {
        uint32_t number = g_array_index(costs->nodes, uint32_t, i);
        const struct call_node *node = &tree->nodes[number];
        struct split_cost *cost = &costs->node_costs[number];
        cost->below.count--;
        cost_add(&costs->node_costs[node->parent].below, cost->self);
        cost_add(&costs->node_costs[node->parent].below, cost->below);

        struct split_cost *flat = &costs->label_costs[node->label];
        bool listed = has_cost(flat);
        cost_add(&flat->self, cost->self);
        if (node->outermost) cost_add(&flat->below, cost->below);
        if (!listed && has_cost(flat)) g_array_append_val(costs->labels, node->label);
    }
    g_array_sort(costs->labels, compare_numbers);
}

void thread_tree_clear(struct thread_tree *costs) {
    if (!costs->nodes) return;
    g_array_unref(costs->nodes);
    g_array_unref(costs->labels);
    g_free(costs->node_costs);
    g_free(costs->label_costs);
}
