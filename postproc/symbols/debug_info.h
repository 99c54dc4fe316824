/* Functions, inlined calls and lines from DWARF. Only what the addresses lead to is read. */
#ifndef EBS_SYMBOLS_DEBUG_INFO_H
#define EBS_SYMBOLS_DEBUG_INFO_H

#include "postproc/symbols/elf_file.h"
#include "postproc/symbols/symbol_table.h"
#include "postproc/symbols/symbols.h"

struct debug_info;

/* NULL if `file` has no DWARF that can be read. The arguments must outlive the result. */
struct debug_info *debug_info_open(const struct elf_file *file, struct symbol_table *symbols);
void debug_info_close(struct debug_info *info);

/* As symbols_resolve, but a function that DWARF does not name is NULL. */
size_t debug_info_resolve(struct debug_info *info, uint64_t address,
                          struct source_frame frames[MAX_INLINE_DEPTH]);

#endif
