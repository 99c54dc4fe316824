/* The static variables in a module's symbol tables. */
#ifndef EBS_SYMBOLS_VARIABLES_H
#define EBS_SYMBOLS_VARIABLES_H

#include "postproc/symbols/elf_file.h"
#include "postproc/symbols/ranges.h"

/* `debug` may be NULL. The result holds as long as the files do. */
struct ranges variables_read(const struct elf_file *binary, const struct elf_file *debug);

/* The symbol of the variable that holds `address`, or NULL. */
const char *variables_find(const struct ranges *variables, uint64_t address);

#endif
