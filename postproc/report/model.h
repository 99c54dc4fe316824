/* What a view makes and a format shows: some facts about the run, and tables. */
#ifndef EBS_REPORT_MODEL_H
#define EBS_REPORT_MODEL_H

#include "postproc/tree/profile.h"

#include <math.h>

enum column_kind {
    COLUMN_PERCENT,
    COLUMN_WEIGHT, /* nanoseconds or events; shown as seconds or events */
    COLUMN_COUNT,
    COLUMN_REAL,    /* of any size; text shows six digits */
    COLUMN_READING, /* a counter's; whole numbers keep all their digits */
    COLUMN_LINE,    /* of the file in the column before */
    COLUMN_DEPTH,   /* makes the table a tree of the next column, in depth-first order, from 1 */
    /* The rest hold text. */
    COLUMN_WORD, /* never shortened */
    COLUMN_TEXT,
    COLUMN_FUNCTION,
    COLUMN_PATH,
    COLUMN_FILE, /* a path whose last part is enough for a reader */
};

enum column_flags {
    COLUMN_SIGNED = 1,    /* a change */
    COLUMN_IF_USED = 2,   /* text leaves it out if all is 0 or empty */
    COLUMN_IF_ANY = 4,    /* text leaves it out if all is empty */
    COLUMN_SPARE = 8,     /* text leaves it out rather than cut names */
    COLUMN_FOR_DATA = 16, /* text always leaves it out */
};

struct column {
    const char *key;     /* for CSV and JSON; NULL ends a list of columns */
    const char *heading; /* for text; NULL for the unit */
    enum column_kind kind;
    unsigned flags;
};

/* Empty if its number is NAN or its text NULL. Texts are not copied, and not yet safe to print. */
union cell {
    double number;
    const char *text;
};

struct report_table {
    const char *key, *title;
    const struct column *columns;
    size_t column_count, row_count;
    size_t limit, omitted; /* rows beyond the limit are only counted */
    bool minor;            /* the first to go from a small screen */
    GArray *cells;
};

struct fact {
    const char *label, *text;
    bool minor; /* only for the overview and for data */
};

struct report {
    const char *view;
    const struct profile *profile;
    bool is_overview;
    bool has_separate_tables; /* in CSV, each under its own header */
    GArray *facts;
    GPtrArray *tables;
    const char *advice; /* what to try next, or NULL */
    GStringChunk *strings;
};

void report_init(struct report *report, const char *view, const struct profile *profile);
void report_clear(struct report *report);

/* The result lives as long as the report. */
const char *report_printf(struct report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define ADD_FACT(report, minor, label, ...)                                                        \
    g_array_append_vals((report)->facts,                                                           \
                        &(struct fact){label, report_printf(report, __VA_ARGS__), minor}, 1)

/* A view adds its tables even if they stay empty, so that scripts can rely on them. */
struct report_table *report_add_table(struct report *report, const char *key, const char *title,
                                      const struct column *columns, size_t limit);

void report_add_row(struct report_table *table, const union cell *cells, size_t count);

#define NUMBER(value) ((union cell){.number = (double)(value)})
#define TEXT(value) ((union cell){.text = (value)})
#define ADD_ROW(table, ...)                                                                        \
    do {                                                                                           \
        const union cell cells[] = {__VA_ARGS__};                                                  \
        report_add_row(table, cells, G_N_ELEMENTS(cells));                                         \
    } while (0)

/* A weight as a percentage of the profile's. */
static inline double report_share(const struct report *report, double weight) {
    return report->profile->weight ? 100 * weight / (double)report->profile->weight : 0;
}

/* Two cells: the share and the weight. */
#define SHARE_AND_WEIGHT(report, weight)                                                           \
    NUMBER(report_share(report, (double)(weight))), NUMBER(weight)

/* "1.234 s" or "1234 events". */
const char *report_amount(struct report *report, uint64_t weight);

static inline const char *report_unit(const struct report *report) {
    return report->profile->run->counts_events ? "events" : "seconds";
}

static inline union cell report_cell(const struct report_table *table, size_t row, size_t column) {
    return g_array_index(table->cells, union cell, row * table->column_count + column);
}

static inline bool column_has_text(const struct column *column) {
    return column->kind >= COLUMN_WORD;
}

/* A number in the unit that formats show, and how many decimals it has at most. */
struct figure {
    double value;
    int decimals;
};

struct figure report_figure(const struct report *report, const struct column *column,
                            double number);

#endif
