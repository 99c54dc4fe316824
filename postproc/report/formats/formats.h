/* The formats of ebs_report. Some show a view's report; the others hold the whole profile. */
#ifndef EBS_REPORT_FORMATS_H
#define EBS_REPORT_FORMATS_H

#include "postproc/report/model.h"

#include <stdio.h>

struct screen {
    size_t width, height; /* 0 if not known */
    bool full_names;
};

/* That of the terminal behind `out`, or what COLUMNS and LINES say. */
struct screen screen_of(FILE *out);

/* Shortens names to fit the width, and the overview's tables to fit the height. */
void write_text(FILE *out, const struct report *report, const struct screen *screen);

/* For write_text(): the first `rows` rows of a table, under their headings. */
void append_text_table(GString *out, const struct report *report, const struct report_table *table,
                       size_t rows, const struct screen *screen);

/* One table for all of the report's, without the facts. */
void write_csv(FILE *out, const struct report *report);

void write_json(FILE *out, const struct report *report);

/* A line for each stack: "outer;...;inner WEIGHT". */
void write_folded(FILE *out, const struct profile *profile);

/* Go's profile.proto, gzipped. */
void write_pprof(FILE *out, const struct profile *profile);

/* Trace events, for Perfetto. Fails at the start if they would not fit on the disk. */
void write_chrome(FILE *out, const struct profile *profile);

#endif
