/* What the commands print besides reports. */
#ifndef EBS_LISTINGS_H
#define EBS_LISTINGS_H

#include "postproc/read/runs.h"

#include <stdio.h>

/* A line for each struct run. */
void write_runs(FILE *out, const GPtrArray *runs);

/* Tells where a result is. */
void write_result_path(FILE *out, const char *purpose, const char *directory, const char *name);

#endif
