#include "postproc/symbols/symbols.h"

#include <inttypes.h>

#include "postproc/symbols/debug_info.h"
#include "postproc/symbols/demangle.h"
#include "postproc/symbols/dwarf_file.h"
#include "postproc/symbols/eh_frame.h"
#include "postproc/symbols/locate.h"
#include "postproc/symbols/pack.h"
#include "postproc/symbols/plt.h"
#include "postproc/symbols/symbol_table.h"
#include "postproc/symbols/variables.h"

struct module_symbols {
    const struct module_identity *identity;
    char *base_name, *problem;
    struct packed_names *packed;
    bool was_sought;
    struct elf_file *binary; /* NULL if it cannot be had */

    /* Each is read when an address first needs it. */
    struct elf_file *debug_file;
    struct symbol_table *table;
    struct debug_info *debug_info;
    struct plt *plt;
    struct ranges unwound_functions, variables;
    bool has_read_variables;

    GHashTable *symbol_names; /* by struct symbol */
    GStringChunk *strings;
    GString *scratch;
};

struct module_symbols *symbols_open(const struct module_identity *identity) {
    struct module_symbols *symbols = g_new0(struct module_symbols, 1);
    symbols->base_name = g_path_get_basename(identity->path);
    symbols->identity = identity;
    symbols->packed = packed_names_open(identity);
    symbols->symbol_names = g_hash_table_new(NULL, NULL);
    symbols->strings = g_string_chunk_new(4096);
    symbols->scratch = g_string_new(NULL);
    return symbols;
}

void symbols_close(struct module_symbols *symbols) {
    if (!symbols) return;
    packed_names_close(symbols->packed);
    debug_info_close(symbols->debug_info);
    symbol_table_free(symbols->table);
    plt_free(symbols->plt);
    ranges_clear(&symbols->unwound_functions);
    ranges_clear(&symbols->variables);
    elf_file_close(symbols->debug_file);
    elf_file_close(symbols->binary);
    g_hash_table_unref(symbols->symbol_names);
    g_string_chunk_free(symbols->strings);
    g_string_free(symbols->scratch, true);
    g_free(symbols->base_name);
    g_free(symbols->problem);
    g_free(symbols);
}

const char *symbols_problem(const struct module_symbols *symbols) { return symbols->problem; }

static void load(struct module_symbols *symbols) {
    if (!has_dwarf(symbols->binary)) symbols->debug_file = locate_debug_file(symbols->binary);
    symbols->table = symbol_table_new(symbols->binary->elf,
                                      symbols->debug_file ? symbols->debug_file->elf : NULL);
    symbols->debug_info = debug_info_open(
        symbols->debug_file ? symbols->debug_file : symbols->binary, symbols->table);
    elf_file_detach(symbols->binary);
    elf_file_detach(symbols->debug_file);
}

static const char *readable_name(struct module_symbols *symbols, const char *symbol,
                                 const char *suffix) {
    demangle(g_string_truncate(symbols->scratch, 0), symbol);
    return g_string_chunk_insert_const(symbols->strings,
                                       g_string_append(symbols->scratch, suffix)->str);
}

static const char *symbol_name(struct module_symbols *symbols, const struct symbol *symbol) {
    const char *name = g_hash_table_lookup(symbols->symbol_names, symbol);
    if (name) return name;
    g_autofree char *stem = g_strndup(symbol->name, symbol_stem_length(symbol->name));
    const char *alias =
        symbol_is_openmp_body(symbol->name) ? NULL : symbol_table_public_name(symbols->table, stem);
    name = readable_name(symbols, alias ? alias : symbol->name, "");
    g_hash_table_insert(symbols->symbol_names, (void *)symbol, (char *)name);
    return name;
}

static const char *stub_name(struct module_symbols *symbols, uint64_t address) {
    const struct plt_target *target = plt_find(symbols->plt, address);
    if (!target) return NULL;
    if (target->symbol) return readable_name(symbols, target->symbol, "@plt");
    const struct symbol *resolver = symbol_table_find(symbols->table, target->resolver);
    if (!resolver || resolver->start != target->resolver) return NULL;
    return readable_name(symbols, resolver->name, "@plt");
}

/* Leaves `frame` as it is if nothing is known. */
static void name_without_dwarf(struct module_symbols *symbols, uint64_t address,
                               struct source_frame *frame) {
    const struct symbol *symbol = symbol_table_find(symbols->table, address);
    const char *name = NULL;
    const struct range *unwound = NULL;
    if (!symbol || !symbol->sized) {
        if (!symbols->plt) {
            symbols->plt = plt_read(symbols->binary->elf);
            symbols->unwound_functions = eh_frame_functions(symbols->binary->elf);
        }
        name = stub_name(symbols, address);
        unwound = ranges_before(&symbols->unwound_functions, address);
        if (symbol && unwound && unwound->start > symbol->start) symbol = NULL;
    }
    if (!name && symbol) name = symbol_name(symbols, symbol);
    if (name) {
        frame->named = true;
        frame->function = name;
    } else if (!frame->named && unwound && address < unwound->end) {
        g_string_printf(symbols->scratch, "%s+0x%" PRIx64, symbols->base_name, unwound->start);
        frame->function = g_string_chunk_insert_const(symbols->strings, symbols->scratch->str);
    }
}

static void name_variable(struct module_symbols *symbols, uint64_t address,
                          struct source_frame *frame) {
    if (!symbols->has_read_variables)
        symbols->variables = variables_read(symbols->binary, symbols->debug_file);
    symbols->has_read_variables = true;
    const char *symbol = variables_find(&symbols->variables, address);
    if (symbol) frame->function = readable_name(symbols, symbol, "");
    frame->named = symbol;
}

static size_t resolve_in_binary(struct module_symbols *symbols, uint64_t address,
                                struct source_frame frames[MAX_INLINE_DEPTH]) {
    if (!symbols->table) load(symbols);
    if (address & VARIABLE_ADDRESS) {
        name_variable(symbols, address ^ VARIABLE_ADDRESS, frames);
        return 1;
    }
    size_t count =
        symbols->debug_info ? debug_info_resolve(symbols->debug_info, address, frames) : 1;
    if (!frames[0].named) frames[0].function = symbols->base_name;
    /* With -gline-tables-only, DWARF has neither a function's place nor its scope. */
    bool is_openmp_body = frames[0].named && !frames[0].function_line &&
                          g_str_has_suffix(frames[0].function, OPENMP_MARK);
    if (!frames[0].named || (!frames[0].function_line && !is_openmp_body))
        name_without_dwarf(symbols, address, &frames[0]);
    return count;
}

/* Python writes "py::FUNCTION:FILE". */
static void name_generated(struct module_symbols *symbols, const char *name,
                           struct source_frame *frame) {
    const char *colon = g_str_has_prefix(name, "py::") ? strchr(name + strlen("py::"), ':') : NULL;
    g_string_append_len(g_string_truncate(symbols->scratch, 0), name, colon ? colon - name : -1);
    frame->function = g_string_chunk_insert_const(symbols->strings, symbols->scratch->str);
    frame->file = frame->function_file = colon ? colon + 1 : NULL;
    frame->named = true;
}

size_t symbols_resolve(struct module_symbols *symbols, uint64_t address,
                       struct source_frame frames[MAX_INLINE_DEPTH]) {
    size_t count = packed_names_find(symbols->packed, address, frames);
    if (count) return count;
    frames[0] = (struct source_frame){.function = symbols->base_name};
    const struct module_identity *identity = symbols->identity;
    if (identity->generated_names) {
        name_generated(symbols, identity->generated_names[address >> GENERATED_SIZE_BITS], frames);
        return 1;
    }
    if (!symbols->was_sought) symbols->binary = locate_binary(identity, &symbols->problem);
    symbols->was_sought = true;
    if (!symbols->binary) return 1;
    count = resolve_in_binary(symbols, address, frames);
    packed_names_add(symbols->packed, address, frames, count);
    return count;
}
