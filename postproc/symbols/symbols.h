/* Names for addresses in the modules that a trace recorded. */
#ifndef EBS_SYMBOLS_H
#define EBS_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the module of named generated code, an address is a name's index above an offset. */
enum { GENERATED_SIZE_BITS = 24 };

/* Set in an address, it asks for the static variable there, in place of the function. */
#define VARIABLE_ADDRESS ((uint64_t)1 << 47)

/* What the map file says of a module. */
struct module_identity {
    const char *path;     /* absolute, "[vdso]" or "[anon]" */
    const char *build_id; /* lower-case hexadecimal, or NULL */
    uint64_t size, mtime_ns;
    const char *override_path;    /* TAU_EBS_EXE: a place to try first, or NULL */
    char *const *generated_names; /* NULL in any other module */
};

/* One function at an address. Its strings live as long as the module's symbols. */
struct source_frame {
    /* Demangled. For code without a symbol it is "module+0xSTART", or the module's base name
     * where not even the function's start is known. */
    const char *function;
    const char *file;          /* the whole path of `line`; NULL without line data */
    const char *function_file; /* where the function is declared; NULL if unknown */
    uint32_t line, function_line;
    bool inlined; /* into the frame before it */
    bool named;   /* false if `function` is made from the module's name */
};

enum { MAX_INLINE_DEPTH = 64 };

/* One thread at a time may use it; different modules may be used in parallel. */
struct module_symbols;

/* Never fails: a module that is missing or has changed names nothing, and has a problem.
 * `identity` must last as long. */
struct module_symbols *symbols_open(const struct module_identity *identity);
void symbols_close(struct module_symbols *symbols);

/* A sentence for the user that names the module and the cause, or NULL if all has been well. */
const char *symbols_problem(const struct module_symbols *symbols);

/* Fills `frames`, outermost first, for an address in the ELF file. Returns their number, which is
 * at least 1. Ascending addresses are the fastest. */
size_t symbols_resolve(struct module_symbols *symbols, uint64_t address,
                       struct source_frame frames[MAX_INLINE_DEPTH]);

#endif
