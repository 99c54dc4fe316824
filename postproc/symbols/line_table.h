/* One compilation unit's files and lines, from .debug_line (DWARF 2 to 5). libdw's reader merges a
 * unit's sequences, so that code which the linker discarded lends its lines to other code. */
#ifndef EBS_SYMBOLS_LINE_TABLE_H
#define EBS_SYMBOLS_LINE_TABLE_H

#include "postproc/symbols/dwarf_file.h"
#include "postproc/symbols/source_paths.h"

struct line_table;

/* Reads only the header. A damaged table gives no files or lines. `directory` is the unit's, or
 * NULL. The arguments must outlive the table. */
struct line_table *line_table_new(const struct dwarf_file *file, uint64_t offset,
                                  const char *directory, struct source_paths *paths);
void line_table_free(struct line_table *table);

/* The whole path of a file, by its number in DWARF; or NULL. */
const char *line_table_file(struct line_table *table, uint64_t number);

/* Leaves the results alone if `address` has no line. Sequences that start below `code_start` were
 * discarded by the linker. */
void line_table_find(struct line_table *table, uint64_t code_start, uint64_t address,
                     const char **file, uint32_t *line);

#endif
