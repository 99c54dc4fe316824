#include "postproc/read/map_file.h"

#include "postproc/read/text_file.h"
#include "postproc/support/arrays.h"

#include <string.h>

/* Until the whole file is read, an unload line is kept as a mapping of this module. */
enum { UNLOAD = MODULE_MARKS };

/* The symbols in generated code are mappings too, kept apart from the modules by this bit. */
static const uint64_t SYMBOL_SPACE = (uint64_t)1 << 63;

struct map_reader {
    GArray *map;
    struct modules *modules;
};

static bool take_module(struct map_reader *reader, char *rest, struct mapping *mapping) {
    struct module_identity identity = {0};
    uint64_t time_us;
    if (!take_number(&rest, 10, UINT64_MAX, &time_us) ||
        !take_number(&rest, 16, UINT64_MAX, &mapping->start) ||
        !take_number(&rest, 16, UINT64_MAX, &mapping->end) ||
        !take_number(&rest, 16, UINT64_MAX, &mapping->bias) || mapping->end <= mapping->start)
        return false;
    const char *build_id = take_word(&rest);
    if (strcmp(build_id, "-") != 0) {
        if (!*build_id || build_id[strspn(build_id, "0123456789abcdef")]) return false;
        identity.build_id = build_id;
    }
    if (!take_number(&rest, 10, UINT64_MAX, &identity.size) ||
        !take_number(&rest, 10, UINT64_MAX, &identity.mtime_ns))
        return false;
    if (*rest != '/' && strcmp(rest, "[vdso]") != 0 && strcmp(rest, "[anon]") != 0) return false;
    identity.path = rest;
    mapping->is_generated = strcmp(rest, "[anon]") == 0;
    mapping->module = modules_add(reader->modules, &identity);
    return true;
}

static bool take_hexadecimal(char **rest, uint64_t max, uint64_t *number) {
    if (g_str_has_prefix(*rest, "0x")) *rest += 2;
    return take_number(rest, 16, max, number);
}

/* The line is as a JIT compiler wrote it, so one that makes no sense is no damage to the trace. */
static void take_symbol(struct map_reader *reader, char *rest) {
    uint64_t start, size;
    if (!take_hexadecimal(&rest, SYMBOL_SPACE / 2, &start) ||
        !take_hexadecimal(&rest, 1 << GENERATED_SIZE_BITS, &size) || !size || !*rest)
        return;
    uint64_t site = modules_add_generated(reader->modules, rest);
    struct mapping mapping = {.start = SYMBOL_SPACE + start,
                              .end = SYMBOL_SPACE + start + size,
                              .bias = start - site_address(site),
                              .module = site_module(site),
                              .is_generated = true};
    g_array_append_val(reader->map, mapping);
}

static bool take_line(const char *key, char *value, void *data) {
    struct map_reader *reader = data;
    if (strcmp(key, "symbol") == 0) take_symbol(reader, value);
    bool is_module = strcmp(key, "module") == 0;
    if (!is_module && strcmp(key, "unload") != 0) return true;
    struct mapping mapping = {.module = UNLOAD};
    bool valid = take_number(&value, 10, UINT32_MAX, &mapping.first_epoch) &&
                 (is_module ? take_module(reader, value, &mapping)
                            : take_number(&value, 16, UINT64_MAX, &mapping.start));
    if (valid) g_array_append_val(reader->map, mapping);
    return valid;
}

static int compare_places(const void *left, const void *right) {
    const struct mapping *a = left, *b = right;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->first_epoch > b->first_epoch) - (a->first_epoch < b->first_epoch);
}

GArray *map_read(const char *path, struct modules *modules) {
    struct map_reader reader = {g_array_new(FALSE, FALSE, sizeof(struct mapping)), modules};
    text_file_read(path, EBS_MAP_MAGIC, take_line, &reader);
    g_array_sort(reader.map, compare_places); /* stable, so lines of one epoch keep their order */

    struct mapping *all = (struct mapping *)reader.map->data;
    size_t count = reader.map->len, kept = 0;
    uint64_t end_epoch = UINT64_MAX, reach = 0;
    for (size_t i = count; i-- > 0;) {
        if (i + 1 < count && all[i + 1].start != all[i].start) end_epoch = UINT64_MAX;
        if (all[i].module == UNLOAD) end_epoch = all[i].first_epoch;
        all[i].end_epoch = end_epoch;
    }
    for (size_t i = 0; i < count; i++) {
        if (all[i].module == UNLOAD) continue;
        all[i].reach = reach = MAX(reach, all[i].end);
        all[kept++] = all[i];
    }
    return g_array_set_size(reader.map, kept);
}

/* How many of the first `count` mappings sort no later than (start, epoch). */
static size_t count_up_to(const struct mapping *all, size_t count, uint64_t start, uint64_t epoch) {
    const struct mapping key = {.start = start, .first_epoch = epoch};
    return count_sorted_up_to(all, count, sizeof *all, &key, compare_places);
}

static const struct mapping *find(const GArray *map, uint64_t address, uint32_t epoch) {
    const struct mapping *all = (const struct mapping *)map->data;
    size_t count = count_up_to(all, map->len, address, UINT64_MAX);
    /* Modules of different epochs may overlap, so try each start that could reach the address. */
    while (count && all[count - 1].reach > address) {
        uint64_t start = all[count - 1].start;
        count = count_up_to(all, count, start, epoch);
        if (!count || all[count - 1].start != start) continue;
        const struct mapping *latest = &all[count - 1];
        if (address < latest->end && epoch < latest->end_epoch) return latest;
        count = start ? count_up_to(all, count, start - 1, UINT64_MAX) : 0;
    }
    return NULL;
}

const struct mapping *map_find(const GArray *map, uint64_t address, uint32_t epoch) {
    bool is_probe = address >= EBS_FIRST_WAIT_FRAME;
    const struct mapping *module =
        address < SYMBOL_SPACE || is_probe ? find(map, address, epoch) : NULL;
    const struct mapping *symbol =
        module && module->is_generated ? find(map, SYMBOL_SPACE + address, epoch) : NULL;
    return symbol ? symbol : module;
}

uint64_t map_site(const GArray *map, uint64_t address, uint32_t epoch) {
    if (address == EBS_FRAME_CUT || address == EBS_FRAME_LIMITED) return address;
    const struct mapping *mapping = map_find(map, address, epoch);
    return mapping ? make_site(mapping->module, address - mapping->bias)
                   : make_site(MODULE_UNKNOWN, address);
}
