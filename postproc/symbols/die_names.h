/* Names for the functions that DWARF describes. A function's inlined and out-of-line copies get the
 * same name. */
#ifndef EBS_SYMBOLS_DIE_NAMES_H
#define EBS_SYMBOLS_DIE_NAMES_H

#include <elfutils/libdw.h>

#include "postproc/symbols/symbol_table.h"

struct die_names;

struct die_names *die_names_new(struct symbol_table *symbols);
void die_names_free(struct die_names *names);

/* `language` is that of the unit with the code, for entries whose own unit states none.
 * `is_in_header` says that other units may have the function too. The result lives as long as
 * `names`; it is NULL if the function has no name. */
const char *die_names_function(struct die_names *names, Dwarf_Die *function, int language,
                               bool is_in_header);

#endif
