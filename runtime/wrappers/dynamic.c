#include "runtime/wrappers/dynamic.h"

#include <dlfcn.h>

#include "runtime/system/text.h"

enum { HIDDEN_VERSION = 0x8000 };

struct symbols {
    const Elf64_Sym *entries;
    const char *names;
    const Elf64_Half *versions;
};

uintptr_t dynamic_value(const struct link_map *module, long tag) {
    for (const Elf64_Dyn *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
}

const void *dynamic_table(const struct link_map *module, long tag) {
    /* The loader relocates the entries in place, unless they are read-only. */
    uintptr_t address = dynamic_value(module, tag);
    return (const void *)(address && address < module->l_addr ? address + module->l_addr : address);
}

/* A function that libc keeps only for old programs has no default version. */
static const Elf64_Sym *better(const struct symbols *symbols, uint32_t index, const char *name,
                               const Elf64_Sym *best) {
    const Elf64_Sym *symbol = &symbols->entries[index];
    const char *rest = after_prefix(symbols->names + symbol->st_name, name);
    bool is_default = !symbols->versions || !(symbols->versions[index] & HIDDEN_VERSION);
    return rest && !*rest && symbol->st_shndx != SHN_UNDEF && (is_default || !best) ? symbol : best;
}

static const Elf64_Sym *find_in(const struct link_map *module, const char *name) {
    struct symbols symbols = {dynamic_table(module, DT_SYMTAB), dynamic_table(module, DT_STRTAB),
                              dynamic_table(module, DT_VERSYM)};
    const struct {
        uint32_t bucket_count, first_symbol, filter_size, filter_shift;
        uint64_t filter[];
    } *table = dynamic_table(module, DT_GNU_HASH);
    const Elf64_Sym *best = NULL;
    if (!symbols.entries) return NULL;
    if (!table) {
        const uint32_t *counts = dynamic_table(module, DT_HASH);
        for (uint32_t i = 1; counts && i < counts[1]; i++) best = better(&symbols, i, name, best);
        return best;
    }
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++) hash = hash * 33 + (unsigned char)*at;
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_size);
    const uint32_t *chains = buckets + table->bucket_count;
    for (uint32_t i = buckets[hash % table->bucket_count]; i;
         i = chains[i - table->first_symbol] & 1 ? 0 : i + 1)
        best = better(&symbols, i, name, best);
    return best;
}

static const struct link_map *own_module(void) {
    const struct link_map *module = _r_debug.r_map;
    while (module && module->l_ld != _DYNAMIC) module = module->l_next;
    return module;
}

static void *first_definition(const char *name, const struct link_map *module,
                              const struct link_map *end) {
    for (; module != end; module = module->l_next) {
        const Elf64_Sym *symbol = find_in(module, name);
        if (!symbol) continue;
        void *address = (void *)(module->l_addr + symbol->st_value);
        return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)()
                                                               : address;
    }
    return NULL;
}

void *next_definition(const char *name) {
    const struct link_map *own = own_module();
    void *next = own ? first_definition(name, own->l_next, NULL) : NULL;
    /* A plug-in that is opened with RTLD_DEEPBIND reaches us though libc came first. */
    return next ? next : first_definition(name, _r_debug.r_map, own);
}

bool libc_comes_first(void) {
    return first_definition("gnu_get_libc_version", _r_debug.r_map, own_module());
}

const struct link_map *module_at(const void *address) {
    Dl_info info;
    void *module = NULL;
    return dladdr1(address, &info, &module, RTLD_DL_LINKMAP) ? module : NULL;
}

bool is_beside_go(const void *code) {
    const struct link_map *module = module_at(code);
    return module && find_in(module, "_cgo_topofstack");
}
