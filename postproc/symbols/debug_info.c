/* The value of every range here is the offset of the entry that it belongs to. */
#include "postproc/symbols/debug_info.h"

#include <elfutils/libdwelf.h>

#include "postproc/symbols/demangle.h"
#include "postproc/symbols/die.h"
#include "postproc/symbols/die_names.h"
#include "postproc/symbols/line_table.h"
#include "postproc/symbols/locate.h"
#include "postproc/symbols/ranges.h"

struct function {
    const char *name, *file;
    uint32_t line;
};

/* A function's code, or an inlined copy of it. */
struct scope {
    const struct function *function;
    const char *call_file;
    uint32_t call_line;
    struct ranges inlined;
};

struct unit {
    Dwarf_Die root; /* with split DWARF, in the .dwo file once the unit is indexed */
    struct line_table *lines;
    int language;
    enum { NOT_INDEXED, OUTER_INDEXED, NESTED_INDEXED } progress;
    struct ranges functions;
    GHashTable *scopes; /* by offset: those that an address has reached */
};

struct debug_info {
    const struct elf_file *file;
    struct elf_file *shared_file;
    struct dwarf_file main, shared;
    uint64_t code_start;

    struct ranges unit_ranges;
    bool all_units_listed;
    GHashTable *units;       /* by Dwarf_CU */
    GHashTable *split_units; /* the same units, by their Dwarf_CU in a .dwo file */
    GHashTable *functions;   /* by the address of the entry that copies refer to */
    struct symbol_table *symbols;
    struct die_names *names;
    struct source_paths *paths;
};

/* Linkers move the ranges of discarded code to address 0, from where they may reach real code. */
static uint64_t lowest_code_address(Elf *elf) {
    uint64_t lowest = UINT64_MAX;
    for (struct section section = {0}; section_next(elf, &section);)
        if (section.header.sh_flags & SHF_EXECINSTR) lowest = MIN(lowest, section.header.sh_addr);
    return lowest;
}

static void add_ranges(const struct debug_info *info, struct ranges *ranges, Dwarf_Die *die) {
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start >= info->code_start && start < end)
            ranges_add(ranges, start, end, dwarf_dieoffset(die));
}

static void list_units_from_aranges(struct debug_info *info) {
    Dwarf_Aranges *aranges;
    size_t count;
    if (dwarf_getaranges(info->main.dwarf, &aranges, &count) != 0) return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off offset;
        if (dwarf_getarangeinfo(dwarf_onearange(aranges, i), &start, &size, &offset) == 0 &&
            start >= info->code_start)
            ranges_add(&info->unit_ranges, start, start + size, offset);
    }
    ranges_sort(&info->unit_ranges);
}

/* clang leaves its units out of .debug_aranges. */
static void list_other_units(struct debug_info *info) {
    info->all_units_listed = true;
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < info->unit_ranges.count; i++)
        g_hash_table_add(listed, GSIZE_TO_POINTER(info->unit_ranges.items[i].value));
    Dwarf_CU *cu = NULL;
    Dwarf_Die root;
    uint8_t type;
    while (dwarf_get_units(info->main.dwarf, cu, &cu, NULL, &type, &root, NULL) == 0)
        if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
            !g_hash_table_contains(listed, GSIZE_TO_POINTER(dwarf_dieoffset(&root))))
            add_ranges(info, &info->unit_ranges, &root);
    ranges_sort(&info->unit_ranges);
}

static void free_scope(void *scope) {
    ranges_clear(&((struct scope *)scope)->inlined);
    g_free(scope);
}

static struct unit *unit_of(struct debug_info *info, Dwarf_CU *cu) {
    struct unit *unit = g_hash_table_lookup(info->units, cu);
    if (unit || (unit = g_hash_table_lookup(info->split_units, cu))) return unit;
    unit = g_new0(struct unit, 1);
    unit->scopes = g_hash_table_new_full(NULL, NULL, NULL, free_scope);
    g_hash_table_insert(info->units, cu, unit);
    dwarf_cu_die(cu, &unit->root, NULL, NULL, NULL, NULL, NULL, NULL);

    Dwarf *owner = dwarf_cu_getdwarf(cu);
    bool has_lines = dwarf_hasattr(&unit->root, DW_AT_stmt_list) &&
                     (owner == info->main.dwarf || owner == info->shared.dwarf);
    unit->lines = line_table_new(owner == info->shared.dwarf ? &info->shared : &info->main,
                                 has_lines ? die_number(&unit->root, DW_AT_stmt_list) : UINT64_MAX,
                                 die_string(&unit->root, DW_AT_comp_dir), info->paths);
    return unit;
}

static void free_unit(void *pointer) {
    struct unit *unit = pointer;
    line_table_free(unit->lines);
    ranges_clear(&unit->functions);
    g_hash_table_unref(unit->scopes);
    g_free(unit);
}

static struct unit *find_unit(struct debug_info *info, uint64_t address) {
    const struct range *range = ranges_find(&info->unit_ranges, address);
    if (!range && !info->all_units_listed) {
        list_other_units(info);
        range = ranges_find(&info->unit_ranges, address);
    }
    Dwarf_Die root;
    return range && dwarf_offdie(info->main.dwarf, range->value, &root) ? unit_of(info, root.cu)
                                                                        : NULL;
}

/* libdw looks for a .dwo file beside the binary and where it was compiled, and would wait for ever
 * on a FIFO. */
static bool split_file_is_safe(const struct debug_info *info, Dwarf_Die *skeleton) {
    Dwarf_Attribute attribute;
    if (!dwarf_attr(skeleton, DW_AT_dwo_name, &attribute) &&
        !dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute))
        return false;
    const char *name = dwarf_formstring(&attribute);
    const char *compiled_in = die_string(skeleton, DW_AT_comp_dir);
    if (!name) return false;
    g_autofree char *beside = elf_file_directory(info->file);
    g_autofree char *origin = g_canonicalize_filename(compiled_in ? compiled_in : ".", beside);
    const char *directories[] = {beside, origin};
    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
        g_autofree char *path = g_canonicalize_filename(name, directories[i]);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return false;
    }
    return true;
}

static void enter_split_unit(struct debug_info *info, struct unit *unit) {
    Dwarf_Die split;
    if (!split_file_is_safe(info, &unit->root) ||
        dwarf_cu_info(unit->root.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 || !split.cu)
        return;
    unit->root = split;
    g_hash_table_insert(info->split_units, split.cu, unit);
}

/* Few functions are defined within functions or classes, where most entries are. So the first pass
 * stays outside those, and the second, which only a miss calls for, adds what is `nested`. */
static void index_functions(struct debug_info *info, struct unit *unit, Dwarf_Die *parent,
                            bool nested, const void **last, int depth) {
    bool second_pass = unit->progress == NESTED_INDEXED;
    Dwarf_Die die;
    if (depth > MAX_DIE_DEPTH) return;
    FOR_EACH_CHILD(&die, parent) {
        if (!die_is_new(&die, last)) return;
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && nested == second_pass &&
            (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)))
            add_ranges(info, &unit->functions, &die);
        if (tag == DW_TAG_namespace || tag == DW_TAG_module)
            index_functions(info, unit, &die, nested, last, depth + 1);
        else if (second_pass && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                                 tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                                 tag == DW_TAG_union_type))
            index_functions(info, unit, &die, true, last, depth + 1);
    }
}

static const struct range *find_function(struct debug_info *info, struct unit *unit,
                                         uint64_t address) {
    const struct range *range;
    while (!(range = ranges_find(&unit->functions, address)) && unit->progress != NESTED_INDEXED) {
        if (unit->progress == OUTER_INDEXED && symbol_table_is_padding(info->symbols, address))
            break;
        if (unit->progress++ == NOT_INDEXED) {
            enter_split_unit(info, unit);
            unit->language = dwarf_srclang(&unit->root);
        }
        const void *last = NULL;
        index_functions(info, unit, &unit->root, false, &last, 0);
        ranges_sort(&unit->functions);
    }
    return range;
}

static void index_inlined(struct debug_info *info, struct ranges *inlined, Dwarf_Die *parent,
                          const void **last, int depth) {
    Dwarf_Die die;
    if (depth > MAX_DIE_DEPTH) return;
    FOR_EACH_CHILD(&die, parent) {
        if (!die_is_new(&die, last)) return;
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine) add_ranges(info, inlined, &die);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
            index_inlined(info, inlined, &die, last, depth + 1);
    }
}

/* A file's number belongs to the unit in which the attribute stands. */
static const char *file_of(struct debug_info *info, Dwarf_Attribute *attribute) {
    Dwarf_Word number;
    if (dwarf_formudata(attribute, &number) != 0) return NULL;
    return line_table_file(unit_of(info, attribute->cu)->lines, number);
}

static bool is_main_file(struct unit *unit, const char *path) {
    const char *name = dwarf_diename(&unit->root);
    if (!name) return false;
    const char *last_part = strrchr(name, '/');
    return g_str_has_suffix(path, last_part ? last_part : name);
}

static const struct function *function_of(struct debug_info *info, const struct unit *unit,
                                          Dwarf_Die die) {
    die_follow(&die, DW_AT_abstract_origin);
    struct function *function = g_hash_table_lookup(info->functions, die.addr);
    if (function) return function;
    Dwarf_Attribute attribute;
    function = g_new(struct function, 1);
    function->file = file_of(info, dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute));
    bool is_in_header =
        !function->file || !is_main_file(unit_of(info, attribute.cu), function->file);
    function->name = die_names_function(info->names, &die, unit->language, is_in_header);
    function->line = die_number(&die, DW_AT_decl_line);
    g_hash_table_insert(info->functions, die.addr, function);
    return function;
}

static const struct scope *scope_at(struct debug_info *info, struct unit *unit, Dwarf_Off offset) {
    struct scope *scope = g_hash_table_lookup(unit->scopes, GSIZE_TO_POINTER(offset));
    Dwarf_Die die;
    if (scope || !dwarf_offdie(dwarf_cu_getdwarf(unit->root.cu), offset, &die)) return scope;
    Dwarf_Attribute attribute;
    scope = g_new0(struct scope, 1);
    scope->function = function_of(info, unit, die);
    scope->call_file = file_of(info, dwarf_attr(&die, DW_AT_call_file, &attribute));
    if (scope->call_file) scope->call_line = die_number(&die, DW_AT_call_line);
    const void *last = NULL;
    index_inlined(info, &scope->inlined, &die, &last, 0);
    ranges_sort(&scope->inlined);
    g_hash_table_insert(unit->scopes, GSIZE_TO_POINTER(offset), scope);
    return scope;
}

/* clang wraps an OpenMP body in further functions. */
static bool is_same_openmp_body(const char *outer, const char *inner) {
    return outer && g_str_has_suffix(outer, OPENMP_MARK) && g_str_equal(outer, inner);
}

size_t debug_info_resolve(struct debug_info *info, uint64_t address,
                          struct source_frame frames[MAX_INLINE_DEPTH]) {
    struct source_frame *frame = frames;
    *frame = (struct source_frame){0};
    struct unit *unit = find_unit(info, address);
    if (!unit) return 1;

    const struct range *range = find_function(info, unit, address);
    for (bool inlined = false; range; inlined = true) {
        const struct scope *scope = scope_at(info, unit, range->value);
        if (!scope) break;
        const struct function *function = scope->function;
        range = ranges_find(&scope->inlined, address);
        if (inlined) {
            if (!function->name || is_same_openmp_body(frame->function, function->name)) continue;
            frame->file = scope->call_file;
            frame->line = scope->call_line;
            if (frame < &frames[MAX_INLINE_DEPTH - 1]) frame++;
        }
        *frame = (struct source_frame){.function = function->name,
                                       .function_file = function->file,
                                       .function_line = function->line,
                                       .inlined = inlined,
                                       .named = function->name != NULL};
    }
    line_table_find(unit->lines, info->code_start, address, &frame->file, &frame->line);
    return frame - frames + 1;
}

/* Left alone, libdw would take any file of that name, whichever build it is from. */
static bool open_shared_file(struct debug_info *info) {
    const char *name;
    const void *bytes;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->main.dwarf, &name, &bytes);
    if (size <= 0) return size == 0;
    g_autofree char *build_id = build_id_text(bytes, size);
    info->shared_file = locate_shared_debug_file(info->file, name, build_id);
    if (!info->shared_file || !dwarf_file_open(&info->shared, info->shared_file)) return false;
    elf_file_detach(info->shared_file);
    dwarf_setalt(info->main.dwarf, info->shared.dwarf);
    return true;
}

struct debug_info *debug_info_open(const struct elf_file *file, struct symbol_table *symbols) {
    struct debug_info *info = g_new(struct debug_info, 1);
    *info = (struct debug_info){
        .file = file,
        .code_start = lowest_code_address(file->elf),
        .units = g_hash_table_new_full(NULL, NULL, NULL, free_unit),
        .split_units = g_hash_table_new(NULL, NULL),
        .functions = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .symbols = symbols,
        .names = die_names_new(symbols),
        .paths = source_paths_new(),
    };
    if (!dwarf_file_open(&info->main, file) || !open_shared_file(info)) {
        debug_info_close(info);
        return NULL;
    }
    list_units_from_aranges(info);
    return info;
}

void debug_info_close(struct debug_info *info) {
    if (!info) return;
    g_hash_table_unref(info->functions);
    g_hash_table_unref(info->split_units);
    g_hash_table_unref(info->units);
    ranges_clear(&info->unit_ranges);
    die_names_free(info->names);
    source_paths_free(info->paths);
    dwarf_file_close(&info->main);
    dwarf_file_close(&info->shared);
    elf_file_close(info->shared_file);
    g_free(info);
}
