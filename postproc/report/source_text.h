/* The lines of a source file. */
#ifndef EBS_SOURCE_TEXT_H
#define EBS_SOURCE_TEXT_H

#include "postproc/read/runs.h"

struct source_text {
    char **lines;  /* without their ends, and with blanks for tabs; not yet safe for an output */
    size_t count;  /* 0 if the file is not found, is not text, or is over 16 MiB */
    bool changed;  /* since the run started, so the lines may not be those that were sampled */
    bool is_newer; /* than the module's binary, which casts the same doubt */
};

/* `path` is the file of a frame in the module with this number. */
struct source_text source_text_read(const struct run *run, uint32_t module, const char *path);
void source_text_clear(struct source_text *text);

#endif
