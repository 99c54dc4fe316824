/* Every function starts at address 0 of a section of its own, and only relocations tell their line
 * sequences apart. So we link the line table, giving each section 4 GiB of addresses. */
#include "postproc/symbols/cubin.h"

#include "postproc/symbols/line_table.h"

struct cubin {
    struct elf_file *file;
    Elf_Data *symbols;
    size_t symbol_names; /* a section's index */
    GByteArray *linked;
    struct dwarf_file dwarf; /* only its lines */
    struct source_paths *paths;
    GPtrArray *tables;
    size_t last_table; /* that had an address */
};

static uint64_t address_of(const GElf_Sym *symbol) {
    return ((uint64_t)symbol->st_shndx << 32) + symbol->st_value;
}

static bool read_relocation(const struct section *section, int index, GElf_Rela *relocation) {
    Elf_Data *data = elf_getdata(section->handle, NULL);
    GElf_Rel plain;
    if (section->header.sh_type == SHT_RELA) return gelf_getrela(data, index, relocation);
    if (!gelf_getrel(data, index, &plain)) return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

/* All that a line table relocates is the operand of DW_LNE_set_address. */
static void relocate(struct cubin *cubin, const char *section_name) {
    struct section section;
    GElf_Rela relocation;
    GElf_Sym symbol;
    if (!section_find(cubin->file->elf, section_name, &section)) return;
    for (int i = 0; read_relocation(&section, i, &relocation); i++) {
        uint64_t address = relocation.r_addend;
        if (relocation.r_offset >= cubin->linked->len ||
            cubin->linked->len - relocation.r_offset < sizeof address ||
            !gelf_getsym(cubin->symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            continue;
        uint8_t *operand = cubin->linked->data + relocation.r_offset;
        if (section.header.sh_type != SHT_RELA) memcpy(&address, operand, sizeof address);
        address += address_of(&symbol);
        memcpy(operand, &address, sizeof address);
    }
}

static void read_lines(struct cubin *cubin) {
    struct section section;
    if (!section_find(cubin->file->elf, ".debug_line", &section)) return;
    struct cursor units = section_bytes(&section);
    g_byte_array_append(cubin->linked, units.at, units.end - units.at);
    relocate(cubin, ".rela.debug_line");
    relocate(cubin, ".rel.debug_line");
    const uint8_t *start = cubin->linked->data;
    units = cubin->dwarf.lines = (struct cursor){start, start + cubin->linked->len, false};
    for (; !cursor_done(&units); cursor_take(&units, cursor_fixed(&units, 4)))
        g_ptr_array_add(cubin->tables,
                        line_table_new(&cubin->dwarf, units.at - start, NULL, cubin->paths));
}

struct cubin *cubin_open(const char *path, const char **cause) {
    struct elf_file *file = elf_file_open(path, cause);
    struct section symbols;
    if (!file) return NULL;
    if (!section_find(file->elf, ".symtab", &symbols)) {
        *cause = "It is cut short or damaged";
        elf_file_close(file);
        return NULL;
    }
    struct cubin *cubin = g_new(struct cubin, 1);
    *cubin = (struct cubin){.file = file,
                            .symbols = elf_getdata(symbols.handle, NULL),
                            .symbol_names = symbols.header.sh_link,
                            .linked = g_byte_array_new(),
                            .paths = source_paths_new(),
                            .tables = g_ptr_array_new()};
    read_lines(cubin);
    elf_file_detach(file);
    return cubin;
}

void cubin_close(struct cubin *cubin) {
    if (!cubin) return;
    for (size_t i = 0; i < cubin->tables->len; i++) line_table_free(cubin->tables->pdata[i]);
    g_ptr_array_unref(cubin->tables);
    source_paths_free(cubin->paths);
    g_byte_array_unref(cubin->linked);
    elf_file_close(cubin->file);
    g_free(cubin);
}

static bool is_function(const struct cubin *cubin, const GElf_Sym *symbol, const char *name) {
    return GELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
           !g_strcmp0(elf_strptr(cubin->file->elf, cubin->symbol_names, symbol->st_name), name);
}

uint64_t cubin_function(const struct cubin *cubin, uint32_t index, const char *name) {
    GElf_Sym symbol;
    if (gelf_getsym(cubin->symbols, (int)index, &symbol) && is_function(cubin, &symbol, name))
        return address_of(&symbol);
    for (int i = 0; gelf_getsym(cubin->symbols, i, &symbol); i++)
        if (is_function(cubin, &symbol, name)) return address_of(&symbol);
    return 0;
}

const char *cubin_line(struct cubin *cubin, uint64_t address, uint32_t *line) {
    const char *file = NULL;
    for (size_t tried = 0; tried < cubin->tables->len; tried++) {
        line_table_find(cubin->tables->pdata[cubin->last_table], 0, address, &file, line);
        if (file) return *line ? file : NULL;
        cubin->last_table = (cubin->last_table + 1) % cubin->tables->len;
    }
    return NULL;
}
