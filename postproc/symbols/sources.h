/* Finds source files, wherever they have gone. */
#ifndef EBS_SYMBOLS_SOURCES_H
#define EBS_SYMBOLS_SOURCES_H

#include "postproc/symbols/pack.h"

/* A regular file that holds the source `name` of a frame in `module`. Tries the packs, the name
 * itself, EBS_SOURCE_PATH and debuginfod. */
struct source_file source_locate(const struct module_identity *module, const char *name,
                                 uint64_t run_start_us);

#endif
