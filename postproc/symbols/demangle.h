/* Turns the names that compilers give to code back into the programmer's. */
#ifndef EBS_SYMBOLS_DEMANGLE_H
#define EBS_SYMBOLS_DEMANGLE_H

#include <glib.h>
#include <stdbool.h>

/* Follows a function's name, for the body of an OpenMP construct inside it. */
#define OPENMP_MARK " [OpenMP]"

/* Appends the name of the function that `symbol` is, or is a clone or an OpenMP body of. */
void demangle(GString *name, const char *symbol);

/* The length of `symbol` without its version and the suffixes of clones and OpenMP bodies. */
size_t symbol_stem_length(const char *symbol);

bool symbol_is_openmp_body(const char *symbol);

static inline bool symbol_is_mangled(const char *symbol) {
    return symbol[0] == '_' && symbol[1] == 'Z';
}

#endif
