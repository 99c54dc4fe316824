#include "postproc/html/code.h"

#include "postproc/html/excerpts.h"
#include "postproc/support/arrays.h"
#include "postproc/support/short_name.h"

enum { MAX_NAME_BYTES = 1000, MAX_SHORT_NAME_BYTES = 120 };

static uint32_t renumber(struct trie *used, uint32_t number) {
    return trie_child(used, TRIE_ROOT, number) - 1;
}

uint32_t code_function(struct code_description *code, uint32_t function) {
    return renumber(&code->functions, function);
}

uint32_t code_file(struct code_description *code, uint32_t file) {
    return renumber(&code->files, file);
}

void code_want_line(struct code_description *code, uint32_t file, uint32_t line, double share) {
    if (file != NO_FILE && line)
        g_array_append_vals(code->lines, &(struct wanted_line){file, line, share}, 1);
}

static void push(json_t *numbers, uint32_t number) {
    json_array_append_new(numbers, json_integer(number));
}

static void describe_tree(struct code_description *code, const struct contexts *contexts) {
    json_t *parents = json_array(), *places = json_array();
    for (uint32_t i = 0; i < contexts->node_count; i++) {
        push(parents, i - contexts->nodes[i].parent);
        push(places, i ? renumber(&code->places, contexts->nodes[i].label) : 0);
    }
    json_t *nodes = json_array(), *categories = json_array();
    for (uint32_t i = 0, last = 0; i < contexts->list->len; i++) {
        struct context context = g_array_index(contexts->list, struct context, i);
        json_array_append_new(nodes, json_integer((json_int_t)context.node - last));
        push(categories, context.category);
        last = context.node;
    }
    code->root = json_pack("{s{so so} s{so so}}", "nodes", "parent", parents, "place", places,
                           "contexts", "node", nodes, "category", categories);
}

/* With their callees'. Recursion counts again, which does no harm to a ranking. */
static uint64_t *place_weights(const struct code_description *code,
                               const struct contexts *contexts) {
    g_autofree uint64_t *totals = NEW_ARRAY(uint64_t, contexts->node_count);
    for (uint32_t end = 1; end < code->set->ends.count; end++)
        totals[g_array_index(contexts->list, struct context, contexts->of_end[end]).node] +=
            g_array_index(code->set->weights, uint64_t, end);
    uint64_t *weights = NEW_ARRAY(uint64_t, code->set->catalog.places.count);
    for (uint32_t i = contexts->node_count; i-- > 1;) {
        totals[contexts->nodes[i].parent] += totals[i];
        weights[contexts->nodes[i].label] += totals[i];
    }
    weights[NO_PLACE] = MAX(totals[0], 1);
    return weights;
}

static void describe_places(struct code_description *code, const struct contexts *contexts) {
    g_autofree uint64_t *weights = place_weights(code, contexts);
    json_t *functions = json_array(), *files = json_array(), *lines = json_array();
    for (uint32_t i = 1; i < code->places.count; i++) {
        uint32_t place = code->places.nodes[i].label;
        struct place_parts parts = catalog_parts(&code->set->catalog, place);
        push(functions, code_function(code, parts.function));
        push(files, code_file(code, parts.file));
        push(lines, parts.line);
        code_want_line(code, parts.file, parts.line,
                       (double)weights[place] / (double)weights[NO_PLACE]);
    }
    json_object_set_new(
        code->root, "places",
        json_pack("{so so so}", "function", functions, "file", files, "line", lines));
}

void code_begin(struct code_description *code, const struct run *run, const struct stack_set *set,
                const struct contexts *contexts) {
    *code = (struct code_description){
        .run = run, .set = set, .lines = g_array_new(FALSE, FALSE, sizeof(struct wanted_line))};
    trie_init(&code->functions);
    trie_init(&code->files);
    trie_init(&code->places);
    code_file(code, NO_FILE);
    describe_tree(code, contexts);
    describe_places(code, contexts);
}

static json_t *name_in_form(const char *name, enum name_form form, size_t limit) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_name_form(text, name, form);
    shorten_text(text, 0, limit);
    return json_text(text->str);
}

static json_t *describe_function(const struct code_description *code, uint32_t function) {
    const char *name = catalog_name(&code->set->catalog, function);
    uint32_t module = catalog_module(&code->set->catalog, function);
    const char *path =
        module > MODULE_UNKNOWN ? modules_get(&code->run->modules, module)->path : "";
    const GArray *entries = code->set->entries;
    int enters = function < entries->len ? g_array_index(entries, uint8_t, function) : 0;
    return json_pack("{si so so so}", "enters", enters, "name",
                     name_in_form(name, NAME_WHOLE, MAX_NAME_BYTES), "short",
                     name_in_form(name, NAME_NO_NAMESPACES, MAX_SHORT_NAME_BYTES), "module",
                     json_text(base_name(path)));
}

json_t *code_end(struct code_description *code, size_t source_bytes) {
    const struct catalog *catalog = &code->set->catalog;
    json_t *functions = json_array(), *files = json_array();
    for (uint32_t i = 1; i < code->functions.count; i++)
        json_array_append_new(functions, describe_function(code, code->functions.nodes[i].label));
    for (uint32_t i = 1; i < code->files.count; i++) {
        const char *path = catalog->paths.strings->pdata[code->files.nodes[i].label];
        json_array_append_new(files, json_pack("{so s[]}", "path", json_text(path), "excerpts"));
    }
    g_autoptr(GArray) order = group_by_file(code->lines);
    for (size_t i = 0; i < order->len && source_bytes; i++) {
        const struct wanted_file *wanted = &g_array_index(order, struct wanted_file, i);
        struct source_text text = source_text_read(
            code->run, g_array_index(catalog->file_modules, uint32_t, wanted->file),
            catalog->paths.strings->pdata[wanted->file]);
        add_excerpts(json_array_get(files, code_file(code, wanted->file)), &text, wanted,
                     &source_bytes);
        source_text_clear(&text);
    }
    json_object_set_new(code->root, "functions", functions);
    json_object_set_new(code->root, "files", files);
    trie_clear(&code->functions);
    trie_clear(&code->files);
    trie_clear(&code->places);
    g_array_unref(code->lines);
    return code->root;
}
