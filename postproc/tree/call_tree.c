#include "postproc/tree/call_tree.h"

#include "postproc/support/arrays.h"

#include <string.h>

struct path_limit {
    size_t max;
    const uint32_t *size_of_label;
    uint32_t omitted; /* the label */
    GArray *sizes;    /* of size_t: each node's path */
};

static uint32_t sized_child(struct trie *trie, struct path_limit *limit, uint32_t parent,
                            uint32_t label, size_t size) {
    uint32_t node = trie_child(trie, parent, label);
    if (node == limit->sizes->len) g_array_append_val(limit->sizes, size);
    return node;
}

static uint32_t limited_child(struct trie *trie, struct path_limit *limit, uint32_t parent,
                              uint32_t label) {
    if (g_array_index(limit->sizes, size_t, parent) > limit->max) {
        parent = trie->nodes[parent].parent;
        if (parent == TRIE_ROOT || trie->nodes[parent].label != limit->omitted)
            parent = sized_child(trie, limit, parent, limit->omitted, limit->max + 1);
    }
    size_t size = g_array_index(limit->sizes, size_t, parent) + limit->size_of_label[label];
    return sized_child(trie, limit, parent, label, size);
}

static void merge_paths(struct call_tree *tree, struct trie *trie, const struct profile *profile,
                        const uint32_t *labels, struct path_limit *limit) {
    tree->node_of_stack = g_new0(uint32_t, profile->stacks.count);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        uint32_t node = tree->node_of_stack[profile->stacks.nodes[stack].parent];
        struct frame_span span = profile->names.span_of_stack[stack];
        for (uint32_t i = span.first; i < span.first + span.count; i++) {
            if (labels[i] == NO_LABEL) continue;
            node = limit ? limited_child(trie, limit, node, labels[i])
                         : trie_child(trie, node, labels[i]);
        }
        tree->node_of_stack[stack] = node;
    }
}

/* The trie's nodes but the root, by a counting sort. */
static uint32_t *sort_by_label(const struct trie *trie, uint32_t label_count) {
    g_autofree uint32_t *next = NEW_ARRAY(uint32_t, label_count + 1);
    uint32_t *sorted = NEW_ARRAY(uint32_t, trie->count);
    for (uint32_t i = 1; i < trie->count; i++) next[trie->nodes[i].label + 1]++;
    for (uint32_t i = 1; i < label_count; i++) next[i] += next[i - 1];
    for (uint32_t i = 1; i < trie->count; i++) sorted[next[trie->nodes[i].label]++] = i;
    return sorted;
}

/* A node's place follows from the sizes of the subtrees before it. */
uint32_t *depth_first_order(const struct trie *trie, uint32_t label_count) {
    g_autofree uint32_t *below = NEW_ARRAY(uint32_t, trie->count);
    g_autofree uint32_t *taken = NEW_ARRAY(uint32_t, trie->count);
    g_autofree uint32_t *sorted = sort_by_label(trie, label_count);
    uint32_t *place = NEW_ARRAY(uint32_t, trie->count);
    for (uint32_t i = trie->count; i-- > 1;) below[trie->nodes[i].parent] += below[i] + 1;
    for (uint32_t i = 0; i + 1 < trie->count; i++) {
        uint32_t node = sorted[i], parent = trie->nodes[node].parent;
        place[node] = taken[parent] + 1;
        taken[parent] += below[node] + 1;
    }
    for (uint32_t i = 1; i < trie->count; i++) place[i] += place[trie->nodes[i].parent];
    return place;
}

static void find_depths(struct call_tree *tree) {
    g_autofree uint32_t *on_path = NEW_ARRAY(uint32_t, tree->label_count);
    for (uint32_t i = 1; i < tree->count; i++) {
        struct call_node *node = &tree->nodes[i];
        for (uint32_t left = i - 1; left != node->parent; left = tree->nodes[left].parent)
            on_path[tree->nodes[left].label]--;
        node->outermost = on_path[node->label]++ == 0;
        node->depth = tree->nodes[node->parent].depth + 1;
    }
}

static void build(struct call_tree *tree, const struct profile *profile, const uint32_t *labels,
                  uint32_t label_count, struct path_limit *limit) {
    struct trie trie;
    trie_init(&trie);
    *tree = (struct call_tree){.label_count = label_count};
    merge_paths(tree, &trie, profile, labels, limit);

    g_autofree uint32_t *place = depth_first_order(&trie, label_count);
    tree->count = trie.count;
    tree->nodes = g_new0(struct call_node, trie.count);
    tree->nodes[0].label = NO_LABEL;
    for (uint32_t i = 1; i < trie.count; i++)
        tree->nodes[place[i]] =
            (struct call_node){.parent = place[trie.nodes[i].parent], .label = trie.nodes[i].label};
    for (uint32_t i = 0; i < profile->stacks.count; i++)
        tree->node_of_stack[i] = place[tree->node_of_stack[i]];
    trie_clear(&trie);
    find_depths(tree);
}

void call_tree_by_label(struct call_tree *tree, const struct profile *profile,
                        const uint32_t *labels, uint32_t label_count) {
    build(tree, profile, labels, label_count, NULL);
}

void call_tree_by_function(struct call_tree *tree, const struct profile *profile) {
    const struct names *names = &profile->names;
    g_autofree uint32_t *labels = NEW_ARRAY(uint32_t, names->frames->len);
    for (size_t i = 0; i < names->frames->len; i++) {
        uint32_t function = names_frame(names, i)->function;
        labels[i] = names_function(names, function)->mark == MARK_LIMITED ? NO_LABEL : function;
    }
    build(tree, profile, labels, names->functions->len, NULL);
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void call_tree_by_text(struct call_tree *tree, const struct profile *profile,
                       const struct tree_naming *naming) {
    const struct names *names = &profile->names;
    struct string_table table;
    string_table_init(&table);
    uint32_t omitted = string_table_add(&table, "[omitted]");
    g_autofree uint32_t *labels = NEW_ARRAY(uint32_t, names->frames->len);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < names->frames->len; i++) {
        const struct frame *frame = names_frame(names, i);
        naming->name(g_string_truncate(text, 0), frame, names_function(names, frame->function),
                     naming->data);
        labels[i] = text->len ? string_table_add(&table, text->str) : NO_LABEL;
    }

    GPtrArray *texts = g_ptr_array_ref(table.strings);
    g_ptr_array_sort(texts, compare_texts);
    g_autofree uint32_t *sorted = NEW_ARRAY(uint32_t, texts->len);
    g_autofree uint32_t *sizes = NEW_ARRAY(uint32_t, texts->len);
    for (uint32_t i = 0; i < texts->len; i++) {
        sorted[string_table_add(&table, texts->pdata[i])] = i;
        sizes[i] = strlen(texts->pdata[i]) + naming->overhead;
    }
    string_table_clear(&table);
    for (size_t i = 0; i < names->frames->len; i++)
        if (labels[i] != NO_LABEL) labels[i] = sorted[labels[i]];

    g_autoptr(GArray) path_sizes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(size_t)), 1);
    struct path_limit limit = {naming->max_path, sizes, sorted[omitted], path_sizes};
    build(tree, profile, labels, texts->len, naming->max_path ? &limit : NULL);
    tree->texts = texts;
}

void call_tree_clear(struct call_tree *tree) {
    g_free(tree->nodes);
    g_free(tree->node_of_stack);
    if (tree->texts) g_ptr_array_unref(tree->texts);
}

uint64_t *call_tree_self_weights(const struct call_tree *tree, const struct profile *profile) {
    uint64_t *weights = g_new0(uint64_t, tree->count);
    for (uint32_t i = 0; i < profile->stacks.count; i++)
        weights[tree->node_of_stack[i]] += profile->costs[i].weight;
    return weights;
}
