/* The source text that goes into a report: only what is near a line with a weight. */
#ifndef EBS_HTML_EXCERPTS_H
#define EBS_HTML_EXCERPTS_H

#include "postproc/report/source_text.h"
#include "postproc/support/json.h"

struct wanted_line {
    uint32_t file, line;
    double share;
};

struct wanted_file {
    uint32_t file;
    const struct wanted_line *lines; /* the largest share first */
    size_t count;
};

/* Sorts `lines`, and returns struct wanted_files that point into them, the hottest line's first. */
GArray *group_by_file(GArray *lines);

/* Fills the object's "excerpts", "changed" and "newer", and takes their size from `bytes`. */
void add_excerpts(json_t *file, const struct source_text *text, const struct wanted_file *wanted,
                  size_t *bytes);

#endif
