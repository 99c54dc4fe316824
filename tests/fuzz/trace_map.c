#include "postproc/read/map_file.h"
#include "tests/fuzz/trace_files.h"

#include <assert.h>

/* Of the mappings with one start, only the latest counts; of different starts, the highest. */
static const struct mapping *find_slowly(const GArray *map, uint64_t address, uint32_t epoch) {
    const struct mapping *latest = NULL;
    for (size_t i = map->len; i-- > 0;) {
        const struct mapping *mapping = &g_array_index(map, struct mapping, i);
        if (mapping->first_epoch > epoch || (latest && latest->start == mapping->start)) continue;
        latest = mapping;
        if (mapping->start <= address && address < mapping->end && epoch < mapping->end_epoch)
            return mapping;
    }
    return NULL;
}

/* Generated code may have names, which are kept at addresses with the top bit set. */
static const struct mapping *name_slowly(const GArray *map, uint64_t address, uint32_t epoch) {
    const struct mapping *module = address >> 63 ? NULL : find_slowly(map, address, epoch);
    const struct mapping *name = module && module->is_generated
                                     ? find_slowly(map, address | (uint64_t)1 << 63, epoch)
                                     : NULL;
    return name ? name : module;
}

/* Symbols are left out, as they would open whatever paths the input names. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct modules modules;
    modules_init(&modules);
    g_autoptr(GArray) map = map_read(replace_trace_file("map", data, size), &modules);
    for (size_t i = 0; i < map->len; i++) {
        const struct mapping *mapping = &g_array_index(map, struct mapping, i);
        assert(mapping->module > MODULE_UNKNOWN && mapping->module < modules.identities->len);
        uint64_t addresses[] = {mapping->start - 1, mapping->start, mapping->end - 1, mapping->end};
        uint32_t epochs[] = {mapping->first_epoch - 1, mapping->first_epoch, mapping->end_epoch};
        for (size_t a = 0; a < G_N_ELEMENTS(addresses); a++)
            for (size_t e = 0; e < G_N_ELEMENTS(epochs); e++)
                assert(map_find(map, addresses[a], epochs[e]) ==
                       name_slowly(map, addresses[a], epochs[e]));
    }
    modules_clear(&modules);
    return 0;
}
