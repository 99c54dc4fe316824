#include "postproc/read/modules.h"

#include "postproc/support/messages.h"

#include <inttypes.h>

void modules_init(struct modules *modules) {
    modules->identities = g_array_new(FALSE, FALSE, sizeof(struct module_identity));
    modules->strings = g_string_chunk_new(4096);
    string_table_init(&modules->keys);
    string_table_init(&modules->timers);
    modules->timer_groups = g_ptr_array_new_with_free_func(g_free);
    string_table_init(&modules->generated_names);
    modules_add(modules, &(struct module_identity){.path = "[marks]"});
    modules_add(modules, &(struct module_identity){.path = "[unknown]"});
}

void modules_clear(struct modules *modules) {
    g_array_unref(modules->identities);
    g_string_chunk_free(modules->strings);
    string_table_clear(&modules->keys);
    string_table_clear(&modules->timers);
    g_ptr_array_unref(modules->timer_groups);
    string_table_clear(&modules->generated_names);
}

uint32_t modules_add(struct modules *modules, const struct module_identity *identity) {
    /* With a build-id, copies on different hosts are one module though their times differ. */
    g_autofree char *key = identity->build_id
                               ? g_strconcat(identity->build_id, " ", identity->path, NULL)
                               : g_strdup_printf("%" PRIu64 ":%" PRIu64 " %s", identity->size,
                                                 identity->mtime_ns, identity->path);
    if (modules->identities->len == MAX_MODULES &&
        !g_hash_table_contains(modules->keys.numbers, key)) {
        say("the run has more than %d modules; the rest get no names", MAX_MODULES);
        return MODULE_UNKNOWN;
    }
    uint32_t number = string_table_add(&modules->keys, key);
    if (number == modules->identities->len) {
        struct module_identity copy = *identity;
        copy.path = g_string_chunk_insert(modules->strings, copy.path);
        if (copy.build_id) copy.build_id = g_string_chunk_insert(modules->strings, copy.build_id);
        g_array_append_val(modules->identities, copy);
    }
    return number;
}

uint64_t modules_add_generated(struct modules *modules, const char *name) {
    uint32_t module = modules_add(modules, &(struct module_identity){.path = "[jit]"});
    if (module == MODULE_UNKNOWN) return make_site(module, 0);
    uint64_t index = string_table_add(&modules->generated_names, name);
    modules_get(modules, module)->generated_names =
        (char **)modules->generated_names.strings->pdata;
    return make_site(module, index << GENERATED_SIZE_BITS);
}

void modules_override(struct modules *modules, uint32_t number, const char *path) {
    modules_get(modules, number)->override_path =
        g_string_chunk_insert_const(modules->strings, path);
}
