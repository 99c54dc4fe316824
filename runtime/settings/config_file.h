/* tau.conf: KEY=VALUE lines, as people type them. */
#ifndef EBS_CONFIG_FILE_H
#define EBS_CONFIG_FILE_H

#include <limits.h>

#include "runtime/system/text.h"

#define CONFIG_VARIABLE "TAU_CONF"

enum { MAX_CONFIG_SIZE = 64 << 10, MAX_CONFIG_ENTRIES = 512 };

/* All zero if there is no file. */
struct config_file {
    char path[PATH_MAX];
    char *entries[MAX_CONFIG_ENTRIES + 1]; /* like `environ`, the last line first */
    char text[MAX_CONFIG_SIZE + 1];
};

/* Reads the file that `named` gives, or else the first tau.conf in the current directory or beside
 * `executable`. Either may be NULL. Returns false, with a sentence in `problem`, on a bad file. */
bool config_file_read(struct config_file *file, const char *named, const char *executable,
                      struct text *problem);

/* The same, once `size` bytes are in `text`. */
bool config_file_parse(struct config_file *file, size_t size, struct text *problem);

#endif
