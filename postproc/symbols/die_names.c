#include "postproc/symbols/die_names.h"

#include <string.h>

#include "postproc/symbols/demangle.h"
#include "postproc/symbols/die.h"

struct die_names {
    struct symbol_table *symbols;
    GHashTable *demangled;  /* by the address of the mangled name, which units share */
    GHashTable *qualified;  /* by the address of an entry */
    GHashTable *inner_dies; /* by the address of an entry: its children that have children */
    GHashTable *overloads;  /* by the address of a scope: how often it declares each name */
    GHashTable *code;       /* by the address of a declaration: an address in its function */
    bool is_in_header;      /* the function that is being named */
    GStringChunk *strings;
    GString *scratch;
};

struct die_names *die_names_new(struct symbol_table *symbols) {
    struct die_names *names = g_new(struct die_names, 1);
    *names = (struct die_names){
        .symbols = symbols,
        .demangled = g_hash_table_new(NULL, NULL),
        .qualified = g_hash_table_new(NULL, NULL),
        .inner_dies = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .overloads = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .code = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(1 << 16),
        .scratch = g_string_new(NULL),
    };
    return names;
}

void die_names_free(struct die_names *names) {
    g_hash_table_unref(names->demangled);
    g_hash_table_unref(names->qualified);
    g_hash_table_unref(names->inner_dies);
    g_hash_table_unref(names->overloads);
    g_hash_table_unref(names->code);
    g_string_chunk_free(names->strings);
    g_string_free(names->scratch, true);
    g_free(names);
}

static const char *keep_scratch(struct die_names *names) {
    return g_string_chunk_insert_len(names->strings, names->scratch->str,
                                     (gssize)names->scratch->len);
}

static const char *join(struct die_names *names, const char *first, const char *second,
                        const char *third) {
    g_string_append(g_string_append(g_string_assign(names->scratch, first), second), third);
    return keep_scratch(names);
}

static const char *demangled(struct die_names *names, const char *symbol) {
    const char *name = g_hash_table_lookup(names->demangled, symbol);
    if (name) return name;
    demangle(g_string_truncate(names->scratch, 0), symbol);
    name = keep_scratch(names);
    g_hash_table_insert(names->demangled, (char *)symbol, (char *)name);
    return name;
}

static GArray *inner_dies(struct die_names *names, Dwarf_Die *parent) {
    GArray *dies = g_hash_table_lookup(names->inner_dies, parent->addr);
    if (dies) return dies;
    dies = g_array_new(false, false, sizeof(Dwarf_Die));
    Dwarf_Die child;
    FOR_EACH_CHILD(&child, parent) {
        if (dwarf_haschildren(&child) > 0 || dwarf_tag(&child) == DW_TAG_subprogram)
            g_array_append_val(dies, child);
    }
    g_hash_table_insert(names->inner_dies, parent->addr, dies);
    return dies;
}

/* DWARF has no links upwards, so this descends from the unit. False at the unit's top level. */
static bool find_scope(struct die_names *names, Dwarf_Die *die, Dwarf_Die *scope) {
    Dwarf_Die at;
    bool found = false;
    if (!dwarf_diecu(die, &at, NULL, NULL)) return false;
    for (int depth = 0; depth < MAX_DIE_DEPTH; depth++) {
        GArray *children = inner_dies(names, &at);
        guint low = 0, high = children->len;
        while (low < high) {
            guint middle = low + (high - low) / 2;
            if (g_array_index(children, Dwarf_Die, middle).addr <= die->addr)
                low = middle + 1;
            else
                high = middle;
        }
        if (low == 0) break;
        at = g_array_index(children, Dwarf_Die, low - 1);
        if (at.addr == die->addr) break;
        if (dwarf_tag(&at) == DW_TAG_lexical_block) continue;
        *scope = at;
        found = true;
    }
    return found;
}

static Dwarf_Die declaration_of(Dwarf_Die die) {
    for (int depth = 0; depth < MAX_DIE_DEPTH; depth++)
        if (!die_follow(&die, DW_AT_abstract_origin) && !die_follow(&die, DW_AT_specification))
            break;
    return die;
}

static const char *linkage_name(Dwarf_Die *die) {
    const char *name = die_string(die, DW_AT_linkage_name);
    return name ? name : die_string(die, DW_AT_MIPS_linkage_name);
}

static bool is_fortran(int language) {
    enum { FORTRAN_18 = 0x2d, FORTRAN_23 = 0x41 };
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08 || language == FORTRAN_18 || language == FORTRAN_23;
}

static bool is_c_or_assembly(int language) {
    enum { C_17 = 0x2c, C_23 = 0x3e };
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == C_17 || language == C_23 ||
           language == DW_LANG_Mips_Assembler;
}

static bool is_call_operator(Dwarf_Die *die) {
    const char *name = dwarf_tag(die) == DW_TAG_subprogram ? dwarf_diename(die) : NULL;
    return name && g_str_has_prefix(name, "operator()");
}

static const char *unnamed_scope(struct die_names *names, Dwarf_Die *scope) {
    if (dwarf_tag(scope) == DW_TAG_namespace) return "(anonymous namespace)";
    Dwarf_Die member;
    FOR_EACH_CHILD(&member, scope) {
        if (!is_call_operator(&member)) continue;
        g_string_printf(names->scratch, "{lambda:%u:%u}",
                        (unsigned)die_number(scope, DW_AT_decl_line),
                        (unsigned)die_number(scope, DW_AT_decl_column));
        return keep_scratch(names);
    }
    return "{unnamed type}";
}

struct parent_search {
    const char *file;
    Dwarf_Word line;
    Dwarf_Die best;
    Dwarf_Word best_line; /* 0 until one is found */
    bool ambiguous;
    const void *last;
};

/* A base name, since a unit may list one file under two numbers and spellings. */
static const char *declared_in(Dwarf_Die *die) {
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    if (!dwarf_diecu(die, &unit, NULL, NULL) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    const char *path = dwarf_filesrc(files, die_number(die, DW_AT_decl_file), NULL, NULL);
    return path && strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The body of a target construct keeps its own name, which is also its kernel's on a GPU. */
static bool is_outlined(const char *name) {
    return symbol_is_openmp_body(name) || g_str_has_prefix(name, "__omp_offloading_");
}

/* Older clang ties an OpenMP body to no function. Its parent is the last one defined above it. */
static void search_parent(struct die_names *names, Dwarf_Die *scope, struct parent_search *search,
                          int depth) {
    GArray *children = inner_dies(names, scope);
    for (guint i = 0; i < children->len && depth < MAX_DIE_DEPTH; i++) {
        Dwarf_Die *die = &g_array_index(children, Dwarf_Die, i), outer;
        if (!die_is_new(die, &search->last)) return;
        if (dwarf_tag(die) == DW_TAG_namespace) search_parent(names, die, search, depth + 1);
        if (dwarf_tag(die) != DW_TAG_subprogram || dwarf_hasattr(die, DW_AT_declaration) ||
            dwarf_hasattr(die, DW_AT_abstract_origin))
            continue;
        Dwarf_Word line = die_number(die, DW_AT_decl_line);
        const char *name = dwarf_diename(die);
        if (line > search->line || line < search->best_line || !line || !name ||
            g_strcmp0(declared_in(die), search->file) != 0 || is_outlined(name))
            continue;
        Dwarf_Die declaration = declaration_of(*die);
        if (is_call_operator(die) && find_scope(names, &declaration, &outer) &&
            !dwarf_diename(&outer))
            continue; /* a lambda, more likely beside the construct than around it */
        search->ambiguous = line == search->best_line;
        search->best = *die;
        search->best_line = line;
    }
}

/* What the instances of a template have in common. */
static const char *without_arguments(struct die_names *names, const char *name) {
    GString *common = g_string_truncate(names->scratch, 0);
    const char *parameters = strrchr(name, '(');
    for (int depth = 0; *name && name != parameters; name++) {
        if (*name == '<' && depth++ == 0) g_string_append(common, "<...>");
        if (depth == 0) g_string_append_c(common, *name);
        if (*name == '>' && depth > 0) depth--;
    }
    return keep_scratch(names);
}

static const char *full_name(struct die_names *names, Dwarf_Die *die, int language, int depth);

static const char *openmp_body_name(struct die_names *names, Dwarf_Die *body, const char *symbol,
                                    int language, int depth) {
    Dwarf_Die scope, declaration = declaration_of(*body);
    const char *name = NULL;
    if (find_scope(names, &declaration, &scope) && dwarf_tag(&scope) == DW_TAG_subprogram) {
        name = full_name(names, &scope, language, depth + 1);
    } else if (symbol_stem_length(symbol) == 0 && dwarf_diecu(&declaration, &scope, NULL, NULL)) {
        struct parent_search search = {.file = declared_in(body),
                                       .line = die_number(body, DW_AT_decl_line)};
        search_parent(names, &scope, &search, 0);
        if (search.best_line) name = full_name(names, &search.best, language, depth + 1);
        if (name && search.ambiguous) name = without_arguments(names, name);
    }
    if (!name) return demangled(names, symbol);
    return g_str_has_suffix(name, OPENMP_MARK) ? name : join(names, name, OPENMP_MARK, "");
}

/* Without an entry for the module: ifx links `module_mp_name_`, and nvfortran `module_name_`. */
static const char *fortran_name(struct die_names *names, const char *name, const char *linkage) {
    if (!linkage) return name;
    if (strstr(linkage, "_mp_")) return demangled(names, linkage);
    g_autofree char *ending = g_strconcat("_", name, "_", NULL);
    if (!g_ascii_isalpha(*linkage) || !g_str_has_suffix(linkage, ending)) return name;
    g_autofree char *module = g_strndup(linkage, strlen(linkage) - strlen(ending));
    return join(names, module, "::", name);
}

/* Returns how often `scope` declares each function's name, and notes where their code is. */
static GHashTable *index_overloads(struct die_names *names, Dwarf_Die *scope) {
    GHashTable *counts = g_hash_table_lookup(names->overloads, scope->addr);
    if (counts) return counts;
    counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(names->overloads, scope->addr, counts);
    GArray *children = inner_dies(names, scope);
    for (guint i = 0; i < children->len; i++) {
        Dwarf_Die *die = &g_array_index(children, Dwarf_Die, i);
        if (dwarf_tag(die) != DW_TAG_subprogram) continue;
        const void *declaration = declaration_of(*die).addr;
        Dwarf_Addr base, start, end;
        if (dwarf_ranges(die, 0, &base, &start, &end) > 0)
            g_hash_table_insert(names->code, (void *)declaration, GSIZE_TO_POINTER(start));
        char *name = declaration == die->addr ? (char *)dwarf_diename(die) : NULL;
        if (name)
            g_hash_table_insert(
                counts, name,
                GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, name)) + 1));
    }
    return counts;
}

/* gcc gives static functions no linkage name, so overloads take their symbol's, or else their line.
 * Not in a header, as its function must have one name whichever overloads and copies a unit has. */
static const char *tell_apart(struct die_names *names, Dwarf_Die *declaration, const char *name) {
    Dwarf_Die unit, scope;
    const char *own = dwarf_diename(declaration);
    if (names->is_in_header || !own || dwarf_hasattr(declaration, DW_AT_external) ||
        !dwarf_diecu(declaration, &unit, NULL, NULL))
        return name;
    if (!find_scope(names, declaration, &scope)) scope = unit;
    if (GPOINTER_TO_SIZE(g_hash_table_lookup(index_overloads(names, &scope), own)) < 2) return name;
    index_overloads(names, &unit); /* which holds the code of functions in any scope */
    uint64_t address = GPOINTER_TO_SIZE(g_hash_table_lookup(names->code, declaration->addr));
    const struct symbol *symbol = address ? symbol_table_find(names->symbols, address) : NULL;
    /* A linker may have merged it with another function. */
    if (symbol && strstr(demangled(names, symbol->name), own))
        return demangled(names, symbol->name);
    g_string_printf(names->scratch, "%s(line %u)", name,
                    (unsigned)die_number(declaration, DW_AT_decl_line));
    return keep_scratch(names);
}

static const char *make_name(struct die_names *names, Dwarf_Die *die, Dwarf_Die *declaration,
                             int language, int depth) {
    int tag = dwarf_tag(declaration);
    const char *name = dwarf_diename(die);
    const char *linkage = tag == DW_TAG_subprogram ? linkage_name(die) : NULL;
    const char *symbol = linkage ? linkage : name;
    if (tag == DW_TAG_subprogram) {
        if (!symbol) return NULL;
        if (symbol_is_openmp_body(symbol))
            return openmp_body_name(names, die, symbol, language, depth);
        if (symbol_is_mangled(symbol) || !name) return demangled(names, symbol);

        Dwarf_Die unit;
        if (dwarf_diecu(declaration, &unit, NULL, NULL) && dwarf_srclang(&unit) > 0)
            language = dwarf_srclang(&unit);
        if (is_c_or_assembly(language)) {
            const char *alias = symbol_table_public_name(names->symbols, symbol);
            return alias ? demangled(names, alias) : name;
        }
        /* A submodule's entry also holds the procedures that belong to its ancestor. */
        if (is_fortran(language) && strstr(symbol, "_MOD_")) return demangled(names, symbol);
    }
    if (!name) name = unnamed_scope(names, declaration);
    Dwarf_Die scope;
    const char *outer = find_scope(names, declaration, &scope)
                            ? full_name(names, &scope, language, depth + 1)
                            : NULL;
    if (is_fortran(language))
        return outer ? join(names, outer, "::", name) : fortran_name(names, name, linkage);
    if (outer) name = join(names, outer, "::", name);
    return tag == DW_TAG_subprogram ? tell_apart(names, declaration, name) : name;
}

/* Of a function, or of a scope around one. */
static const char *full_name(struct die_names *names, Dwarf_Die *die, int language, int depth) {
    const char *name = g_hash_table_lookup(names->qualified, die->addr);
    if (name || depth > MAX_DIE_DEPTH) return name;
    Dwarf_Die declaration = declaration_of(*die);
    name = make_name(names, die, &declaration, language, depth);
    g_hash_table_insert(names->qualified, die->addr, (char *)name);
    return name;
}

const char *die_names_function(struct die_names *names, Dwarf_Die *function, int language,
                               bool is_in_header) {
    names->is_in_header = is_in_header;
    const char *linkage = linkage_name(function);
    if (linkage && symbol_is_mangled(linkage) && !strchr(linkage, '.'))
        return demangled(names, linkage);
    return full_name(names, function, language, 0);
}
