#include "postproc/html/contexts.h"

#include "postproc/support/arrays.h"
#include "postproc/tree/call_tree.h"

#define FIRST_THRESHOLD 1e-7

void stack_set_init(struct stack_set *set) {
    catalog_init(&set->catalog);
    trie_init(&set->paths);
    trie_init(&set->ends);
    set->weights = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint64_t)), 1);
    set->entries = g_array_new(FALSE, TRUE, sizeof(uint8_t));
}

void stack_set_clear(struct stack_set *set) {
    catalog_clear(&set->catalog);
    trie_clear(&set->paths);
    trie_clear(&set->ends);
    g_array_unref(set->weights);
    g_array_unref(set->entries);
}

uint32_t stack_set_add(struct stack_set *set, uint32_t path, unsigned category, uint64_t weight) {
    uint32_t end = trie_child(&set->ends, path, category);
    g_array_set_size(set->weights, set->ends.count);
    g_array_index(set->weights, uint64_t, end) += weight;
    return end;
}

static bool is_librarys(enum thread_activity activity) {
    return activity == ACTIVITY_MPI || activity == ACTIVITY_OPENMP || activity == ACTIVITY_CUDA;
}

uint32_t *stack_set_add_profile(struct stack_set *set, const struct profile *profile) {
    g_autofree uint32_t *places = catalog_frames(&set->catalog, &profile->names);
    g_autofree uint8_t *found = profile->activities ? NULL : stack_activities(profile);
    const uint8_t *activities = profile->activities ? profile->activities : found;
    g_autofree uint32_t *paths = NEW_ARRAY(uint32_t, profile->stacks.count);
    uint32_t *ends = NEW_ARRAY(uint32_t, profile->stacks.count);
    uint8_t *entries =
        (uint8_t *)g_array_set_size(set->entries, set->catalog.functions.count)->data;
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        uint32_t caller = profile->stacks.nodes[stack].parent, path = paths[caller];
        struct frame_span span = profile->names.span_of_stack[stack];
        if (is_librarys(activities[stack]) && activities[stack] != activities[caller])
            entries[catalog_parts(&set->catalog, places[span.first]).function] = activities[stack];
        for (uint32_t i = span.first; i < span.first + span.count; i++)
            if (places[i] != NO_PLACE) path = trie_child(&set->paths, path, places[i]);
        paths[stack] = path;
        uint64_t weight = profile->costs[stack].weight;
        if (weight && path) ends[stack] = stack_set_add(set, path, activities[stack], weight);
    }
    return ends;
}

/* Fixed-point shares, as sums of doubles would depend on their order. The CPU's weights and the
 * GPU's are each shared out apart, for they may differ in unit. */
struct shares {
    uint64_t *of_end, *of_path, *of_place, *of_function; /* a path's includes those below it */
};

static const double WHOLE_SHARE = 0x1p60;

static struct shares find_shares(const struct stack_set *set) {
    const uint64_t *weights = (const uint64_t *)set->weights->data;
    struct shares shares = {NEW_ARRAY(uint64_t, set->ends.count),
                            NEW_ARRAY(uint64_t, set->paths.count),
                            NEW_ARRAY(uint64_t, set->catalog.places.count),
                            NEW_ARRAY(uint64_t, set->catalog.functions.count)};
    uint64_t wholes[2] = {0};
    for (uint32_t i = 1; i < set->ends.count; i++)
        wholes[category_is_gpus(set->ends.nodes[i].label)] += weights[i];
    for (uint32_t i = 1; i < set->ends.count; i++) {
        const struct trie_node *end = &set->ends.nodes[i];
        double whole = (double)MAX(wholes[category_is_gpus(end->label)], 1);
        uint64_t share = 1 + (uint64_t)(MIN((double)weights[i] / whole, 1) * WHOLE_SHARE);
        uint32_t place = set->paths.nodes[end->parent].label;
        shares.of_end[i] = share;
        shares.of_path[end->parent] += share;
        shares.of_place[place] += share;
        shares.of_function[catalog_parts(&set->catalog, place).function] += share;
    }
    for (uint32_t i = set->paths.count; i-- > 1;)
        shares.of_path[set->paths.nodes[i].parent] += shares.of_path[i];
    return shares;
}

static void shares_clear(struct shares *shares) {
    g_free(shares->of_end);
    g_free(shares->of_path);
    g_free(shares->of_place);
    g_free(shares->of_function);
}

struct pruning {
    struct stack_set *set;
    struct shares shares;
    uint32_t omitted;         /* a place */
    uint32_t *lineless_place; /* of each function */
    uint32_t *node_of_path;   /* or that of its nearest caller that is kept */
    uint32_t *node_of_end;
    struct trie tree;
    uint64_t omitted_shares[2];
};

/* Keeps the paths that have the share `least`. A lighter one still ends in its own line, or else
 * function, if that has the share over all its paths: so hot spots keep their exact self weight.
 * Gives up on passing `max_nodes`. */
static bool prune(struct pruning *pruning, uint64_t least, uint32_t max_nodes) {
    const struct stack_set *set = pruning->set;
    const struct shares *shares = &pruning->shares;
    struct trie *tree = &pruning->tree;
    for (uint32_t i = 1; i < set->paths.count && tree->count <= max_nodes; i++) {
        uint32_t caller = pruning->node_of_path[set->paths.nodes[i].parent];
        pruning->node_of_path[i] = shares->of_path[i] < least
                                       ? caller
                                       : trie_child(tree, caller, set->paths.nodes[i].label);
    }
    pruning->omitted_shares[0] = pruning->omitted_shares[1] = 0;
    for (uint32_t i = 1; i < set->ends.count && tree->count <= max_nodes; i++) {
        uint32_t path = set->ends.nodes[i].parent, node = pruning->node_of_path[path];
        if (shares->of_path[path] < least) {
            uint32_t place = set->paths.nodes[path].label, caller = set->paths.nodes[path].parent;
            uint32_t function = catalog_parts(&set->catalog, place).function;
            bool is_named = shares->of_function[function] >= least;
            if (!is_named || (caller && shares->of_path[caller] < least)) {
                node = trie_child(tree, node, pruning->omitted);
                pruning->omitted_shares[category_is_gpus(set->ends.nodes[i].label)] +=
                    shares->of_end[i];
            }
            if (shares->of_place[place] < least) place = pruning->lineless_place[function];
            if (is_named) node = trie_child(tree, node, place);
        }
        pruning->node_of_end[i] = node;
    }
    return tree->count <= max_nodes;
}

static void number_contexts(struct contexts *contexts, const struct pruning *pruning) {
    const struct trie *tree = &pruning->tree, *ends = &pruning->set->ends;
    g_autofree uint32_t *order = depth_first_order(tree, pruning->set->catalog.places.count);
    contexts->node_count = tree->count;
    contexts->nodes = NEW_ARRAY(struct trie_node, tree->count);
    for (uint32_t i = 1; i < tree->count; i++)
        contexts->nodes[order[i]] =
            (struct trie_node){tree->nodes[i].label, order[tree->nodes[i].parent]};

    g_autofree uint32_t *numbers = NEW_ARRAY(uint32_t, (size_t)CATEGORY_COUNT * tree->count);
    uint32_t *of_end = contexts->of_end = NEW_ARRAY(uint32_t, ends->count);
    for (uint32_t i = 1; i < ends->count; i++) {
        of_end[i] = ends->nodes[i].label * tree->count + order[pruning->node_of_end[i]];
        numbers[of_end[i]] = 1;
    }
    contexts->list = g_array_new(FALSE, FALSE, sizeof(struct context));
    for (uint32_t i = 0; i < CATEGORY_COUNT * tree->count; i++) {
        if (!numbers[i]) continue;
        numbers[i] = contexts->list->len;
        g_array_append_vals(contexts->list, &(struct context){i % tree->count, i / tree->count}, 1);
    }
    for (uint32_t i = 1; i < ends->count; i++) of_end[i] = numbers[of_end[i]];
}

void contexts_init(struct contexts *contexts, struct stack_set *set, uint32_t max_nodes) {
    struct catalog *catalog = &set->catalog;
    uint32_t omitted = catalog_function(catalog, MODULE_MARKS, "[omitted]");
    g_autofree uint32_t *lineless = NEW_ARRAY(uint32_t, catalog->functions.count);
    for (uint32_t i = 1; i < catalog->functions.count; i++)
        lineless[i] = catalog_place(catalog, (struct place_parts){.function = i});
    g_autofree uint32_t *node_of_path = NEW_ARRAY(uint32_t, set->paths.count);
    g_autofree uint32_t *node_of_end = NEW_ARRAY(uint32_t, set->ends.count);
    struct pruning pruning = {.set = set,
                              .shares = find_shares(set),
                              .omitted = lineless[omitted],
                              .lineless_place = lineless,
                              .node_of_path = node_of_path,
                              .node_of_end = node_of_end};
    trie_init(&pruning.tree);
    for (uint64_t least = 1; !prune(&pruning, least, max_nodes);
         least = MAX(least + least / 2, (uint64_t)(FIRST_THRESHOLD * WHOLE_SHARE))) {
        trie_clear(&pruning.tree);
        trie_init(&pruning.tree);
    }
    number_contexts(contexts, &pruning);
    contexts->omitted_share =
        (double)MAX(pruning.omitted_shares[0], pruning.omitted_shares[1]) / WHOLE_SHARE;
    trie_clear(&pruning.tree);
    shares_clear(&pruning.shares);
}

void contexts_clear(struct contexts *contexts) {
    g_free(contexts->nodes);
    g_array_unref(contexts->list);
    g_free(contexts->of_end);
}
