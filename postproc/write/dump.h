/* Prints a trace file as text. */
#ifndef EBS_DUMP_H
#define EBS_DUMP_H

#include <stdbool.h>
#include <stdio.h>

/* Says what is wrong with the file, and returns false if nothing in it is readable. */
bool write_dump(FILE *out, const char *path);

#endif
