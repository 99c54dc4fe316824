#include "postproc/gpu/definitions.h"

#include "postproc/read/text_file.h"
#include "runtime/trace/format.h"

#include <string.h>

static bool take_metric(struct gpu_definitions *definitions, char *value) {
    uint64_t number;
    if (!take_number(&value, 10, UINT32_MAX, &number)) return false;
    const char *role = take_word(&value), *name = take_word(&value);
    struct definition metric = {.name = g_string_chunk_insert(definitions->strings, name),
                                .description = g_string_chunk_insert(definitions->strings, value),
                                .role = !strcmp(role, "event") ? ROLE_EVENT
                                        : !strcmp(role, "aid") ? ROLE_AID
                                                               : ROLE_METRIC};
    if (*name) table_add(&definitions->table, DEFINED_METRIC, number, &metric);
    return *name;
}

static bool take_line(const char *key, char *value, void *data) {
    struct gpu_definitions *definitions = data;
    struct definition definition = {0};
    enum definition_kind kind;
    uint64_t number, clock_khz;
    if (strcmp(key, "gpu-period") == 0)
        return take_number(&value, 10, UINT32_MAX, &definitions->period);
    if (strcmp(key, "gpu-launch-limit") == 0)
        return take_number(&value, 10, UINT32_MAX, &definitions->launch_limit);
    if (strcmp(key, "gpu-metric") == 0) return take_metric(definitions, value);
    if (strcmp(key, "gpu-name") == 0)
        kind = DEFINED_NAME;
    else if (strcmp(key, "gpu-function") == 0)
        kind = DEFINED_FUNCTION;
    else if (strcmp(key, "gpu-device") == 0)
        kind = DEFINED_DEVICE;
    else
        return true;

    if (!take_number(&value, 10, UINT32_MAX, &number) ||
        (kind == DEFINED_FUNCTION &&
         !(take_number(&value, 16, UINT64_MAX, &definition.cubin) &&
           take_number(&value, 10, INT32_MAX, &definition.symbol_index))) ||
        (kind == DEFINED_DEVICE &&
         !(take_number(&value, 10, UINT32_MAX, &definition.multiprocessors) &&
           take_number(&value, 10, UINT32_MAX, &clock_khz))))
        return false;
    definition.name = g_string_chunk_insert(definitions->strings, value);
    if (*value) table_add(&definitions->table, kind, number, &definition);
    return true;
}

void gpu_definitions_read(struct gpu_definitions *definitions, const char *path) {
    *definitions = (struct gpu_definitions){.strings = g_string_chunk_new(4096)};
    table_init(&definitions->table, sizeof(struct definition));
    text_file_read(path, EBS_DEF_MAGIC, take_line, definitions);
}

void gpu_definitions_clear(struct gpu_definitions *definitions) {
    table_clear(&definitions->table);
    g_string_chunk_free(definitions->strings);
}

const struct definition *gpu_definition(const struct gpu_definitions *definitions,
                                        enum definition_kind kind, uint64_t number) {
    static const struct definition UNKNOWN = {.name = "[unknown]"};
    uint32_t node = trie_find(&definitions->table.keys, kind, number);
    return node ? table_row(&definitions->table, node - 1, sizeof UNKNOWN) : &UNKNOWN;
}
