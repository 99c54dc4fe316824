/* Where a report goes: standard output, or a file that gets its name only when it is whole. */
#ifndef EBS_OUTPUT_H
#define EBS_OUTPUT_H

#include <stdio.h>

struct output {
    FILE *file;
    char *path, *partial; /* `partial` is NULL for what cannot be replaced, such as a pipe */
};

/* `path` is NULL or "-" for standard output. Fails if it cannot be written. From here on, a failure
 * or an interruption removes what was written. Call it while no other thread runs. */
void output_open(struct output *output, const char *path);
void output_close(struct output *output);

#endif
