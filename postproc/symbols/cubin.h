/* Source lines in a cubin: the ELF file that holds a CUDA module's machine code. */
#ifndef EBS_SYMBOLS_CUBIN_H
#define EBS_SYMBOLS_CUBIN_H

#include <stdint.h>

struct cubin;

/* On failure returns NULL, and sets `*cause` to a static text. */
struct cubin *cubin_open(const char *path, const char **cause);
void cubin_close(struct cubin *cubin);

/* The start of a function, as cubin_line() wants it, or 0 if the cubin has no such function.
 * `index` is where to look first in the symbol table. */
uint64_t cubin_function(const struct cubin *cubin, uint32_t index, const char *name);

/* Returns the file, which lives as long as the cubin, or NULL if the address has no line. */
const char *cubin_line(struct cubin *cubin, uint64_t address, uint32_t *line);

#endif
