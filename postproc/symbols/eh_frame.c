#include "postproc/symbols/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "postproc/symbols/elf_file.h"

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding) {
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_fixed(cursor, 8);
    case DW_EH_PE_udata4:
        return cursor_fixed(cursor, 4);
    case DW_EH_PE_sdata4:
        return (int32_t)cursor_fixed(cursor, 4);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

static uint8_t address_encoding(const Dwarf_CIE *cie) {
    if (cie->augmentation[0] != 'z' || !cie->augmentation_data) return DW_EH_PE_absptr;
    struct cursor data = {.at = cie->augmentation_data,
                          .end = cie->augmentation_data + cie->augmentation_data_size};
    for (const char *letter = cie->augmentation + 1; *letter; letter++) {
        if (*letter == 'R') return cursor_byte(&data);
        if (*letter == 'L') cursor_byte(&data);
        if (*letter == 'P') read_encoded(&data, cursor_byte(&data));
    }
    return DW_EH_PE_absptr;
}

struct ranges eh_frame_functions(Elf *elf) {
    struct ranges functions = {0};
    struct section section;
    Elf_Data *data =
        section_find(elf, ".eh_frame", &section) ? elf_rawdata(section.handle, NULL) : NULL;
    if (!data || !data->d_buf) return functions;
    const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);

    Dwarf_CFI_Entry entry, common;
    Dwarf_Off next, unused;
    for (Dwarf_Off at = 0; dwarf_next_cfi(ident, data, true, at, &next, &entry) == 0; at = next) {
        if (dwarf_cfi_cie_p(&entry) ||
            dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &common) != 0 ||
            !dwarf_cfi_cie_p(&common))
            continue;
        uint8_t encoding = address_encoding(&common.cie);
        struct cursor fields = {.at = entry.fde.start, .end = entry.fde.end};
        uint64_t start = read_encoded(&fields, encoding), size = read_encoded(&fields, encoding);
        if ((encoding & 0x70) == DW_EH_PE_pcrel)
            start += section.header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf);
        if (!fields.failed) ranges_add(&functions, start, start + size, 0);
    }
    ranges_sort(&functions);
    return functions;
}
