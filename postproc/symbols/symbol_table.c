#include "postproc/symbols/symbol_table.h"

#include "postproc/symbols/demangle.h"
#include "postproc/symbols/elf_file.h"
#include "postproc/symbols/ranges.h"

enum exposure { EXPORTED, OLD_VERSION, LOCAL, GLIBC_INTERNAL };
enum { VERSION_IS_HIDDEN = 0x8000 };

struct candidate {
    struct symbol symbol;
    enum exposure exposure;
    bool is_indirect, is_weak;
};

struct symbol_table {
    Elf *binary, *debug;
    GArray *candidates;      /* NULL until the tables are read */
    struct ranges functions; /* values index `candidates` */
    GHashTable *public_names;
};

struct symbol_table *symbol_table_new(Elf *binary, Elf *debug) {
    struct symbol_table *table = g_new0(struct symbol_table, 1);
    table->binary = binary;
    table->debug = debug;
    table->public_names = g_hash_table_new(g_str_hash, g_str_equal);
    return table;
}

void symbol_table_free(struct symbol_table *table) {
    if (!table) return;
    if (table->candidates) g_array_unref(table->candidates);
    ranges_clear(&table->functions);
    g_hash_table_unref(table->public_names);
    g_free(table);
}

static enum exposure exposure_of(const GElf_Sym *symbol, const char *name, GElf_Versym version) {
    if (g_str_has_prefix(name, "__GI_")) return GLIBC_INTERNAL;
    if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL) return LOCAL;
    const char *at = strchr(name, '@');
    return (version & VERSION_IS_HIDDEN) || (at && at[1] != '@') ? OLD_VERSION : EXPORTED;
}

/* Assembly often leaves a function's type out. Local labels, and aarch64's $x, are no functions. */
static bool may_be_function(const GElf_Sym *symbol) {
    int type = GELF_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE) return false;
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && (symbol->st_size || GELF_ST_BIND(symbol->st_info) != STB_LOCAL));
}

static void read_section(struct symbol_table *table, Elf *elf, const char *name,
                         struct ranges *found) {
    struct section section, version_section;
    if (!elf || !section_find(elf, name, &section)) return;
    bool is_dynamic = section.header.sh_type == SHT_DYNSYM;
    Elf_Data *versions = is_dynamic && section_find(elf, ".gnu.version", &version_section)
                             ? elf_getdata(version_section.handle, NULL)
                             : NULL;
    Elf_Data *symbols = elf_getdata(section.handle, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        GElf_Shdr home;
        if (!may_be_function(&symbol) || !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) ||
            !(home.sh_flags & SHF_EXECINSTR))
            continue;
        const char *text = elf_strptr(elf, section.header.sh_link, symbol.st_name);
        if (!text || !*text) continue;
        GElf_Versym version = 0;
        gelf_getversym(versions, i, &version);
        struct candidate candidate = {{text, symbol.st_value, symbol.st_size != 0},
                                      exposure_of(&symbol, text, version),
                                      GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC,
                                      GELF_ST_BIND(symbol.st_info) == STB_WEAK};
        uint64_t end =
            symbol.st_size ? symbol.st_value + symbol.st_size : home.sh_addr + home.sh_size;
        ranges_add(found, symbol.st_value, end, table->candidates->len);
        g_array_append_val(table->candidates, candidate);
    }
}

static struct candidate *candidate_of(const struct symbol_table *table, const struct range *range) {
    return &g_array_index(table->candidates, struct candidate, range->value);
}

/* Exported names come first, so that a debug file's further aliases change nothing. */
static bool is_better(const struct candidate *a, const struct candidate *b) {
    const char *left = a->symbol.name, *right = b->symbol.name;
    if (a->symbol.sized != b->symbol.sized) return a->symbol.sized;
    if (a->exposure != b->exposure) return a->exposure < b->exposure;
    if (a->is_indirect != b->is_indirect) return a->is_indirect;
    if (strspn(left, "_") != strspn(right, "_")) return strspn(left, "_") < strspn(right, "_");
    if (a->is_indirect && a->is_weak != b->is_weak) return b->is_weak; /* strchr, not index */
    if (strcspn(left, "@") != strcspn(right, "@")) return strcspn(left, "@") < strcspn(right, "@");
    return strcmp(left, right) < 0;
}

static void add_function(struct symbol_table *table, const struct range *aliases, uint32_t count,
                         uint64_t next_start, uint64_t *covered) {
    const struct range *best = aliases;
    for (uint32_t i = 1; i < count; i++)
        if (is_better(candidate_of(table, &aliases[i]), candidate_of(table, best)))
            best = &aliases[i];
    const struct symbol *symbol = &candidate_of(table, best)->symbol;
    if (!symbol->sized && best->start < *covered) return; /* a label inside a function */
    uint64_t end = symbol->sized ? best->end : MIN(best->end, next_start);
    *covered = MAX(*covered, end);
    ranges_add(&table->functions, best->start, end, best->value);

    /* Aliases that are neither internal nor weak may be different functions, which were merged for
     * having the same code. */
    for (uint32_t i = 0; i < count; i++) {
        const struct candidate *alias = candidate_of(table, &aliases[i]);
        const char *name = alias->symbol.name;
        if (!symbol_is_mangled(name) && !g_str_equal(name, symbol->name) &&
            (name[0] == '_' || alias->is_weak || candidate_of(table, best)->is_weak))
            g_hash_table_insert(table->public_names, (char *)name, (char *)symbol->name);
    }
}

static void read_tables(struct symbol_table *table) {
    if (table->candidates) return;
    table->candidates = g_array_new(false, false, sizeof(struct candidate));
    struct ranges found = {0};
    read_section(table, table->binary, ".dynsym", &found);
    read_section(table, table->binary, ".symtab", &found);
    read_section(table, table->debug, ".symtab", &found);
    ranges_sort(&found);
    uint64_t covered = 0;
    for (uint32_t first = 0, next = 0; first < found.count; first = next) {
        while (next < found.count && found.items[next].start == found.items[first].start) next++;
        add_function(table, &found.items[first], next - first,
                     next < found.count ? found.items[next].start : UINT64_MAX, &covered);
    }
    ranges_sort(&table->functions);
    ranges_clear(&found);
}

const struct symbol *symbol_table_find(struct symbol_table *table, uint64_t address) {
    read_tables(table);
    const struct range *range = ranges_find(&table->functions, address);
    return range ? &candidate_of(table, range)->symbol : NULL;
}

bool symbol_table_is_padding(struct symbol_table *table, uint64_t address) {
    enum { ALIGNMENT = 16 };
    if (symbol_table_find(table, address)) return false;
    const struct range *before = ranges_before(&table->functions, address);
    return before && before->end % ALIGNMENT && before->end / ALIGNMENT == address / ALIGNMENT;
}

const char *symbol_table_public_name(struct symbol_table *table, const char *name) {
    read_tables(table);
    return g_hash_table_lookup(table->public_names, name);
}
