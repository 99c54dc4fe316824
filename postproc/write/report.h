/* What the commands print. */
#ifndef EBS_REPORT_H
#define EBS_REPORT_H

#include "postproc/tree/profile.h"

#include <stdio.h>

enum { DEFAULT_HOT_SPOTS = 10 };

/* What was measured, and what is missing from it. */
void write_summary(FILE *out, const struct profile *profile);

/* For outputs without a summary: tells on stderr what is missing, and the runtime's notes. */
void say_losses(const struct profile *profile);

/* The `top` functions by their own running time, then with their callees', and then the waits. */
void write_hot_spots(FILE *out, const struct profile *profile, size_t top);

/* A line for each stack: "outer;...;inner WEIGHT". */
void write_folded(FILE *out, const struct profile *profile);

/* A line for each struct run. */
void write_runs(FILE *out, const GPtrArray *runs);

/* Tells where a result is. */
void write_result_path(FILE *out, const char *purpose, const char *directory, const char *name);

#endif
