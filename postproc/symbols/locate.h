/* Finds the files of one build, and refuses those of any other. */
#ifndef EBS_SYMBOLS_LOCATE_H
#define EBS_SYMBOLS_LOCATE_H

#include "postproc/symbols/elf_file.h"
#include "postproc/symbols/symbols.h"

/* The binary that ran. Otherwise NULL, with `*problem` set, unless the module never had a file, to
 * a sentence that the caller frees. */
struct elf_file *locate_binary(const struct module_identity *identity, char **problem);

/* The binary's separate debug file, or NULL. */
struct elf_file *locate_debug_file(const struct elf_file *binary);

/* The file, made by dwz, that `debug` shares with others and knows by `name`; or NULL. */
struct elf_file *locate_shared_debug_file(const struct elf_file *debug, const char *name,
                                          const char *build_id);

#endif
