/* The DWARF sections of one ELF file, opened for libdw. */
#ifndef EBS_SYMBOLS_DWARF_FILE_H
#define EBS_SYMBOLS_DWARF_FILE_H

#include <elfutils/libdw.h>

#include "postproc/symbols/elf_file.h"

struct dwarf_file {
    Dwarf *dwarf;
    struct cursor lines, line_strings, strings;
    struct elf_file *inflated; /* stands in for a file with compressed sections */
};

bool has_dwarf(const struct elf_file *file);

/* `file` must outlive the result. Close it even if this fails. */
bool dwarf_file_open(struct dwarf_file *result, const struct elf_file *file);
void dwarf_file_close(struct dwarf_file *file);

#endif
