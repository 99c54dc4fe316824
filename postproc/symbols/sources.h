/* Finds source files, wherever they have gone. */
#ifndef EBS_SYMBOLS_SOURCES_H
#define EBS_SYMBOLS_SOURCES_H

#include "postproc/symbols/symbols.h"

/* The path of a regular file that holds the source `name` of a frame in `module`, or NULL. Tries
 * the packs, the name itself, EBS_SOURCE_PATH and debuginfod. The caller frees it with g_free. */
char *source_locate(const struct module_identity *module, const char *name);

#endif
