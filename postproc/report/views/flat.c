/* Hot spots by function, line, file or module. */
#include "postproc/report/views/views.h"

#define COST_COLUMNS                                                                               \
    {"self_percent", "self", COLUMN_PERCENT, 0}, {"self", NULL, COLUMN_WEIGHT, 0},                 \
        {"total_percent", "total", COLUMN_PERCENT, 0},                                             \
        {"total", NULL, COLUMN_WEIGHT, COLUMN_SPARE}, {                                            \
        "self_blocked", "blocked", COLUMN_WEIGHT, COLUMN_IF_USED                                   \
    }

#define COST_CELLS(report, spot)                                                                   \
    SHARE_AND_WEIGHT(report, (spot)->self), SHARE_AND_WEIGHT(report, (spot)->total),               \
        NUMBER((spot)->blocked)

static const struct column FUNCTION_COLUMNS[] = {
    COST_COLUMNS,
    {"function", "function", COLUMN_FUNCTION, 0},
    {"module", "module", COLUMN_FILE, COLUMN_IF_USED | COLUMN_SPARE},
    {0}};
static const struct column LINE_COLUMNS[] = {COST_COLUMNS,
                                             {"file", "line", COLUMN_FILE, 0},
                                             {"line", NULL, COLUMN_LINE, 0},
                                             {"function", "function", COLUMN_FUNCTION, 0},
                                             {0}};
static const struct column FILE_COLUMNS[] = {COST_COLUMNS, {"file", "file", COLUMN_PATH, 0}, {0}};
static const struct column MODULE_COLUMNS[] = {
    COST_COLUMNS, {"module", "module", COLUMN_PATH, 0}, {0}};

static void add_spot(struct report *report, struct report_table *table, enum grouping grouping,
                     const struct spot *spot) {
    const char *module = module_path(report->profile, spot->function), *name = spot->function->name;
    const char *file = spot->frame->file && grouping != BY_MODULE ? spot->frame->file : module;
    if (grouping == BY_FUNCTION)
        ADD_ROW(table, COST_CELLS(report, spot), TEXT(name), TEXT(module));
    else if (grouping == BY_LINE)
        ADD_ROW(table, COST_CELLS(report, spot), TEXT(file),
                NUMBER(spot->frame->file ? (double)spot->frame->line : NAN), TEXT(name));
    else
        ADD_ROW(table, COST_CELLS(report, spot), TEXT(file ? file : name));
}

static void add_spots(struct report *report, const struct query *query, enum grouping grouping,
                      const char *title, const struct column *columns) {
    struct report_table *table = report_add_table(report, report->view, title, columns, query->top);
    struct spots spots;
    spots_init(&spots, report->profile, grouping, NULL);
    spots_add_totals(&spots);
    g_array_sort(spots.list, query->by_total ? spots_by_total : spots_by_self);
    for (size_t i = 0; i < spots.list->len && spot_at(spots.list, i)->total; i++)
        add_spot(report, table, grouping, spot_at(spots.list, i));
    spots_clear(&spots);
}

void view_functions(struct report *report, const struct query *query) {
    add_spots(report, query, BY_FUNCTION, "Functions", FUNCTION_COLUMNS);
}

void view_lines(struct report *report, const struct query *query) {
    add_spots(report, query, BY_LINE, "Lines", LINE_COLUMNS);
}

void view_files(struct report *report, const struct query *query) {
    add_spots(report, query, BY_FILE, "Files", FILE_COLUMNS);
}

void view_modules(struct report *report, const struct query *query) {
    add_spots(report, query, BY_MODULE, "Modules", MODULE_COLUMNS);
}
