#include "runtime/gpu/cuda/definitions.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/gpu/cuda/cubins.h"
#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/system/text.h"

enum { MAX_LINE_START = 100 };

struct key {
    uint64_t cubin, symbol_index;
    const char *name;
    uint64_t number;
};

struct table {
    void *root;
    uint64_t count;
};

static int compare_keys(const void *left, const void *right) {
    const struct key *a = left, *b = right;
    if (a->cubin != b->cubin) return a->cubin < b->cubin ? -1 : 1;
    if (a->symbol_index != b->symbol_index) return a->symbol_index < b->symbol_index ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* Sets the key's number, and returns whether it is new. */
static bool enter(struct table *table, struct key *key) {
    struct key *const *found = tfind(key, &table->root, compare_keys);
    if (found) {
        key->number = (*found)->number;
        return false;
    }
    size_t name_size = strlen(key->name) + 1;
    struct key *copy = malloc(sizeof *copy + name_size);
    if (!copy) return false;
    *copy = *key;
    copy->name = memcpy(copy + 1, key->name, name_size);
    if (!tsearch(copy, &table->root, compare_keys)) {
        free(copy);
        return false;
    }
    key->number = copy->number = ++table->count;
    return true;
}

uint64_t define_name(const char *name) {
    static struct table names;
    struct key key = {.name = name ? name : ""};
    if (enter(&names, &key)) {
        TEXT_BUFFER(line, MAX_LINE_START);
        text_add(&line, "gpu-name %lu", key.number);
        gpu_file_define(line.bytes, key.name);
    }
    return key.number;
}

uint64_t define_function(uint64_t cubin, uint32_t symbol_index, const char *name) {
    static struct table functions;
    struct key key = {cubin, symbol_index, name ? name : "", 0};
    if (enter(&functions, &key)) {
        cubins_save(cubin);
        TEXT_BUFFER(line, MAX_LINE_START);
        text_add(&line, "gpu-function %lu %lx %u", key.number, cubin, symbol_index);
        gpu_file_define(line.bytes, key.name);
    }
    return key.number;
}
