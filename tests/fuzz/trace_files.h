/* A directory with one good trace, in which a fuzz target replaces one file. */
#ifndef EBS_FUZZ_TRACE_FILES_H
#define EBS_FUZZ_TRACE_FILES_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes the "raw", "def" or "map" file, and returns its path. */
const char *replace_trace_file(const char *kind, const void *data, size_t size);

/* Takes the directory through the reader, the call tree, the report and the timeline. */
void read_trace_files(void);

#endif
