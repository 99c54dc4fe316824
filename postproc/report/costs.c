#include "postproc/report/costs.h"

#include "postproc/support/arrays.h"

#include <math.h>

double stack_variance(const struct profile *profile, uint32_t stack) {
    if (profile->is_timed) return 0;
    struct cost cost = profile->costs[stack];
    uint64_t site = profile->stacks.nodes[stack].label;
    if (!cost.count || site == MARK_BLOCKED || site == MARK_UNSAMPLED) return 0;
    if (names_function(&profile->names, innermost_frame(profile, stack)->function)->mark ==
        MARK_TIMER)
        return 0;
    return (double)cost.weight * (double)cost.weight / (double)cost.count;
}

double margin_of(double variance) { return 1.96 * sqrt(MAX(0, variance)); }

void sum_activities(struct activity_cost sums[ACTIVITY_COUNT], const struct profile *profile,
                    const uint8_t *activities) {
    memset(sums, 0, ACTIVITY_COUNT * sizeof *sums);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        if (!profile->costs[i].weight) continue;
        struct activity_cost *sum = &sums[activities[i]];
        sum->weight += profile->costs[i].weight;
        sum->variance += stack_variance(profile, i);
        if (stack_is_blocked(profile, i)) sum->blocked += profile->costs[i].weight;
    }
}

static uint64_t *add_callees(const struct call_tree *tree, uint64_t *weights) {
    for (uint32_t i = tree->count; i-- > 1;) weights[tree->nodes[i].parent] += weights[i];
    return weights;
}

void weighed_tree_init(struct weighed_tree *tree, const struct profile *profile) {
    call_tree_by_function(&tree->calls, profile);
    tree->self = call_tree_self_weights(&tree->calls, profile);
    tree->total = NEW_ARRAY(uint64_t, tree->calls.count);
    add_callees(&tree->calls,
                memcpy(tree->total, tree->self, tree->calls.count * sizeof(uint64_t)));
}

void weighed_tree_clear(struct weighed_tree *tree) {
    call_tree_clear(&tree->calls);
    g_free(tree->self);
    g_free(tree->total);
}

/* It says more of its caller, and is no code. */
static bool is_remark(const struct function *function) {
    return function->mark == MARK_BLOCKED || function->mark == MARK_LIMITED;
}

static uint32_t number_frame(struct trie *keys, struct string_table *texts, enum grouping grouping,
                             const struct frame *frame, const struct function *function) {
    if (grouping == BY_NAME) return string_table_add(texts, function->name) + 1;
    uint64_t file = frame->file ? string_table_add(texts, frame->file) + 1 : 0;
    if (grouping == BY_LINE) return trie_child(keys, frame->function, file << 32 | frame->line);
    if (grouping == BY_FUNCTION || function->mark)
        return trie_child(keys, BY_FUNCTION, frame->function);
    if (grouping == BY_FILE && file) return trie_child(keys, BY_FILE, file);
    return trie_child(keys, BY_MODULE, function->module);
}

static void group_frames(struct spots *spots, enum grouping grouping) {
    const struct names *names = &spots->profile->names;
    struct trie keys;
    struct string_table texts;
    trie_init(&keys);
    string_table_init(&texts);
    for (size_t i = 0; i < names->frames->len; i++) {
        const struct frame *frame = names_frame(names, i);
        struct spot spot = {.function = names_function(names, frame->function), .frame = frame};
        spots->of_frame[i] = number_frame(&keys, &texts, grouping, frame, spot.function) - 1;
        if (spots->of_frame[i] == spots->list->len) g_array_append_val(spots->list, spot);
        struct spot *known = spot_at(spots->list, spots->of_frame[i]);
        if (!known->frame->file && frame->file) *known = spot;
    }
    string_table_clear(&texts);
    trie_clear(&keys);
}

uint32_t spot_of_stack(const struct spots *spots, uint32_t stack) {
    const struct names *names = &spots->profile->names;
    const struct frame *own = innermost_frame(spots->profile, stack), *frame = own;
    while (frame && is_remark(names_function(names, frame->function))) {
        stack = spots->profile->stacks.nodes[stack].parent;
        frame = stack ? innermost_frame(spots->profile, stack) : NULL;
    }
    return spots->of_frame[(frame ? frame : own) - names_frame(names, 0)];
}

void spots_init(struct spots *spots, const struct profile *profile, enum grouping grouping,
                const uint8_t *activities) {
    *spots = (struct spots){profile, g_array_new(FALSE, FALSE, sizeof(struct spot)),
                            NEW_ARRAY(uint32_t, profile->names.frames->len)};
    group_frames(spots, grouping);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        uint64_t weight = profile->costs[i].weight;
        if (!weight || (activities && activities[i] != ACTIVITY_WORK)) continue;
        struct spot *spot = spot_at(spots->list, spot_of_stack(spots, i));
        spot->self += weight;
        spot->variance += stack_variance(profile, i);
        if (stack_is_blocked(profile, i)) spot->blocked += weight;
    }
}

void spots_add_totals(struct spots *spots) {
    const struct names *names = &spots->profile->names;
    g_autofree uint32_t *labels = NEW_ARRAY(uint32_t, names->frames->len);
    for (size_t i = 0; i < names->frames->len; i++) {
        const struct function *function = names_function(names, names_frame(names, i)->function);
        struct spot *spot = spot_at(spots->list, spots->of_frame[i]);
        labels[i] = is_remark(function) ? NO_LABEL : spots->of_frame[i];
        if (is_remark(function)) spot->total = spot->self;
    }
    struct call_tree tree;
    call_tree_by_label(&tree, spots->profile, labels, spots->list->len);
    g_autofree uint64_t *totals = add_callees(&tree, call_tree_self_weights(&tree, spots->profile));
    for (uint32_t i = 1; i < tree.count; i++)
        if (tree.nodes[i].outermost) spot_at(spots->list, tree.nodes[i].label)->total += totals[i];
    call_tree_clear(&tree);
}

void spots_clear(struct spots *spots) {
    g_array_unref(spots->list);
    g_free(spots->of_frame);
}

int spots_by_self(const void *left, const void *right) {
    const struct spot *a = left, *b = right;
    return a->self != b->self ? DESCENDING(a->self, b->self) : DESCENDING(a->total, b->total);
}

int spots_by_total(const void *left, const void *right) {
    const struct spot *a = left, *b = right;
    return a->total != b->total ? DESCENDING(a->total, b->total) : DESCENDING(b->self, a->self);
}

const char *module_path(const struct profile *profile, const struct function *function) {
    if (function->module <= MODULE_UNKNOWN) return NULL;
    return modules_get(&profile->run->modules, function->module)->path;
}
