/* The functions in .symtab and .dynsym, each under the most public of its names. */
#ifndef EBS_SYMBOLS_SYMBOL_TABLE_H
#define EBS_SYMBOLS_SYMBOL_TABLE_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct symbol {
    const char *name; /* as the file has it; lives as long as the file */
    uint64_t start;
    bool sized; /* if not, it is taken to reach the next symbol or the end of its section */
};

struct symbol_table;

/* `debug` may be NULL. The tables are read when they are first needed. */
struct symbol_table *symbol_table_new(Elf *binary, Elf *debug);
void symbol_table_free(struct symbol_table *table);

/* NULL if no symbol holds `address`. */
const struct symbol *symbol_table_find(struct symbol_table *table, uint64_t address);

/* Whether `address` is in the padding that aligns one function after another. */
bool symbol_table_is_padding(struct symbol_table *table, uint64_t address);

/* The most public name of the function that `name` is an alias of; NULL if it has no better one. */
const char *symbol_table_public_name(struct symbol_table *table, const char *name);

#endif
