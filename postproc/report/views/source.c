/* The source of some functions, with the cost of each line. */
#include "postproc/report/source_text.h"
#include "postproc/report/views/views.h"

enum { CONTEXT_LINES = 2 };

static const struct column COLUMNS[] = {{"function", NULL, COLUMN_FUNCTION, COLUMN_FOR_DATA},
                                        {"file", NULL, COLUMN_PATH, COLUMN_FOR_DATA},
                                        {"self_percent", "self", COLUMN_PERCENT, 0},
                                        {"self", NULL, COLUMN_WEIGHT, COLUMN_FOR_DATA},
                                        {"total_percent", "total", COLUMN_PERCENT, 0},
                                        {"total", NULL, COLUMN_WEIGHT, COLUMN_FOR_DATA},
                                        {"line", "line", COLUMN_COUNT, 0},
                                        {"text", "", COLUMN_WORD, 0},
                                        {0}};

/* One function's lines in one file. */
struct listing {
    struct report *report;
    struct report_table *table;
    const struct spot *first;
    struct source_text text;
};

static int in_source_order(const void *left, const void *right) {
    const struct frame *a = ((const struct spot *)left)->frame,
                       *b = ((const struct spot *)right)->frame;
    int order = strcmp(a->file, b->file);
    return order ? order : DESCENDING(b->line, a->line);
}

static void add_line(struct listing *listing, uint64_t line, const struct spot *spot) {
    struct report *report = listing->report;
    const char *text = line && line <= listing->text.count ? listing->text.lines[line - 1] : NULL;
    if (!spot && !text) return;
    double self = spot ? (double)spot->self : NAN, total = spot ? (double)spot->total : NAN;
    ADD_ROW(listing->table, TEXT(listing->first->function->name), TEXT(listing->first->frame->file),
            SHARE_AND_WEIGHT(report, self), SHARE_AND_WEIGHT(report, total), NUMBER(line),
            TEXT(text ? report_printf(report, "%s", text) : NULL));
}

static struct report_table *add_listing(struct report *report, const struct spot *function,
                                        const struct spot *lines, size_t count) {
    const char *file = lines->frame->file;
    struct listing listing = {
        report, NULL, lines,
        source_text_read(report->profile->run, function->function->module, file)};
    const char *remark = !listing.text.count
                             ? ", which is not found; EBS_SOURCE_PATH says where to look"
                         : listing.text.changed  ? ", WHICH HAS CHANGED SINCE THE RUN"
                         : listing.text.is_newer ? ", WHICH IS NEWER THAN ITS BINARY"
                                                 : "";
    const char *title =
        report_printf(report, "%s, in %s%s", function_title(report, function), file, remark);
    listing.table = report_add_table(report, "source", title, COLUMNS, SIZE_MAX);
    uint64_t next = 0;
    for (const struct spot *spot = lines; spot < lines + count; spot++) {
        uint64_t line = spot->frame->line, end = line + 1 + (line ? CONTEXT_LINES : 0);
        if (spot + 1 < lines + count) end = MIN(end, spot[1].frame->line);
        for (next = MAX(next, line - MIN(line, CONTEXT_LINES)); next < end; next++)
            add_line(&listing, next, next == line ? spot : NULL);
    }
    source_text_clear(&listing.text);
    return listing.table;
}

/* `all` has the costliest first. Returns false if the function has no line data. */
static bool add_function(struct report *report, const struct spot *function, const GArray *all,
                         size_t top) {
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct spot));
    size_t omitted = 0;
    bool has_lines = false;
    for (size_t i = 0; i < all->len; i++) {
        const struct spot *line = spot_at(all, i);
        if (line->function != function->function || !line->frame->file || !line->total) continue;
        has_lines |= line->frame->line;
        if (lines->len < top)
            g_array_append_vals(lines, line, 1);
        else
            omitted++;
    }
    if (!has_lines) return false;
    g_array_sort(lines, in_source_order);
    for (size_t first = 0, end = 0; first < lines->len; first = end) {
        const char *file = spot_at(lines, first)->frame->file;
        while (end < lines->len && strcmp(spot_at(lines, end)->frame->file, file) == 0) end++;
        struct report_table *table =
            add_listing(report, function, spot_at(lines, first), end - first);
        if (end == lines->len) table->omitted = omitted;
    }
    return true;
}

void view_source(struct report *report, const struct query *query) {
    g_autoptr(GArray) chosen = choose_functions(report, query, true);
    struct spots lines;
    spots_init(&lines, report->profile, BY_LINE, NULL);
    spots_add_totals(&lines);
    uint64_t without_lines = 0;
    for (size_t i = 0; i < lines.list->len; i++) {
        const struct spot *line = spot_at(lines.list, i);
        bool was_read = module_path(report->profile, line->function) && !line->function->is_unread;
        if (was_read && !line->frame->file) without_lines += line->self - line->blocked;
    }
    if (report_share(report, (double)without_lines) >= 1)
        ADD_FACT(report, false, "No lines", "%.1f%% runs in code that was built without -g",
                 report_share(report, (double)without_lines));
    g_array_sort(lines.list, spots_by_total);
    for (size_t i = 0; i < chosen->len; i++)
        if (!add_function(report, spot_at(chosen, i), lines.list, query->top))
            ADD_FACT(report, false, "No lines", "%s", function_title(report, spot_at(chosen, i)));
    spots_clear(&lines);
}
