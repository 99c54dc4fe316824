#include "postproc/symbols/variables.h"

static void read_section(struct ranges *variables, const struct elf_file *file, const char *name) {
    struct section section;
    if (!file || !section_find(file->elf, name, &section)) return;
    Elf_Data *symbols = elf_getdata(section.handle, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF) continue;
        const char *text = elf_strptr(file->elf, section.header.sh_link, symbol.st_name);
        if (text && *text && symbol.st_size)
            ranges_add(variables, symbol.st_value, symbol.st_value + symbol.st_size,
                       (uintptr_t)text);
    }
}

struct ranges variables_read(const struct elf_file *binary, const struct elf_file *debug) {
    struct ranges variables = {0};
    read_section(&variables, binary, ".symtab");
    if (!variables.count) read_section(&variables, debug, ".symtab");
    if (!variables.count) read_section(&variables, binary, ".dynsym");
    ranges_sort(&variables);
    return variables;
}

const char *variables_find(const struct ranges *variables, uint64_t address) {
    const struct range *range = ranges_find(variables, address);
    return range ? (const char *)(uintptr_t)range->value : NULL;
}
