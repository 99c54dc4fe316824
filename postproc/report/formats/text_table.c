/* Lays a table out in columns that fit the screen. */
#include "postproc/report/formats/formats.h"
#include "postproc/support/arrays.h"
#include "postproc/support/short_name.h"

enum { GAP = 2, DEFAULT_WIDTH = 120, NARROWEST = 10, DOTS = 3 };

/* A column that is shown. */
struct lane {
    const struct column *column;
    size_t index, width;
    const char *heading;
    enum name_form form;
    int decimals;
    char **branches; /* in a tree, what precedes each row's name */
};

struct layout {
    const struct report *report;
    const struct report_table *table;
    size_t rows, lane_count;
    struct lane *lanes;
    bool full_names;
};

static size_t character_width(const char *at) {
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

static size_t text_width(const char *text) {
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) width += character_width(text);
    return width;
}

static void cut_to_width(GString *text, size_t width, bool keep_end) {
    size_t excess = text_width(text->str);
    if (excess <= width) return;
    const char *at = keep_end ? text->str : text->str + text->len;
    for (width -= DOTS; excess > width;) {
        if (!keep_end) at = g_utf8_prev_char(at);
        excess -= character_width(at);
        if (keep_end) at = g_utf8_next_char(at);
    }
    if (keep_end)
        g_string_prepend(g_string_erase(text, 0, at - text->str), "...");
    else
        g_string_append(g_string_truncate(text, at - text->str), "...");
}

/* Indents only where the tree forks, so that deep stacks stay narrow. */
static char **draw_branches(const struct layout *layout, size_t column) {
    size_t rows = layout->rows;
    g_autofree bool *has_next = NEW_ARRAY(bool, rows), *seen = NEW_ARRAY(bool, rows + 2);
    for (size_t row = rows; row-- > 0;) {
        size_t depth = (size_t)report_cell(layout->table, row, column).number;
        has_next[row] = seen[depth];
        seen[depth] = true;
        seen[depth + 1] = false;
    }
    char **branches = NEW_ARRAY(char *, rows + 1);
    g_autofree size_t *lengths = NEW_ARRAY(size_t, rows + 1);
    g_autoptr(GString) margin = g_string_new(NULL);
    for (size_t row = 0, above = 0; row < rows; row++) {
        size_t depth = (size_t)report_cell(layout->table, row, column).number;
        bool forks = has_next[row] || depth <= above;
        g_string_truncate(margin, lengths[depth - 1]);
        branches[row] = g_strconcat(margin->str, !forks ? "" : has_next[row] ? "|-" : "`-", NULL);
        lengths[depth] = g_string_append(margin, !forks ? "" : has_next[row] ? "| " : "  ")->len;
        above = depth;
    }
    return branches;
}

static void format_number(GString *text, const struct layout *layout, const struct lane *lane,
                          double number) {
    if (isnan(number)) return;
    if (lane->column->kind == COLUMN_REAL ||
        (lane->column->kind == COLUMN_READING && fabs(number) < 1e5)) {
        g_string_printf(text, "%.6g", number);
        return;
    }
    double value = report_figure(layout->report, lane->column, number).value;
    g_string_printf(text, lane->column->flags & COLUMN_SIGNED ? "%+.*f%s" : "%.*f%s",
                    lane->decimals, value, lane->column->kind == COLUMN_PERCENT ? "%" : "");
}

/* What tells a qualified name apart is its end. */
static void format_function(GString *text, const struct lane *lane, const char *name, size_t row,
                            size_t width) {
    const char *branch = lane->branches ? lane->branches[row] : "";
    g_autoptr(GString) shorter = g_string_new(NULL);
    append_name_form(shorter, name, lane->form);
    append_text(text, shorter->str, "");
    if (width > strlen(branch) + NARROWEST)
        cut_to_width(text, width - strlen(branch), strstr(text->str, "::") && name[0] != '[');
    g_string_prepend(text, branch);
}

static void format_cell(GString *text, const struct layout *layout, const struct lane *lane,
                        size_t row, size_t width) {
    union cell cell = report_cell(layout->table, row, lane->index);
    enum column_kind kind = lane->column->kind;
    g_string_truncate(text, 0);
    if (!column_has_text(lane->column)) {
        format_number(text, layout, lane, cell.number);
        return;
    }
    if (!cell.text) return;
    if (kind == COLUMN_FUNCTION)
        format_function(text, lane, cell.text, row, width);
    else
        append_text(text,
                    kind == COLUMN_FILE && !layout->full_names ? base_name(cell.text) : cell.text,
                    "");
    if (lane->column[1].key && lane->column[1].kind == COLUMN_LINE) {
        double line = report_cell(layout->table, row, lane->index + 1).number;
        if (line > 0) g_string_append_printf(text, ":%.0f", line);
    }
    cut_to_width(text, width,
                 kind == COLUMN_PATH || (kind == COLUMN_FILE && strchr(text->str, ':')));
}

static size_t measure(const struct layout *layout, const struct lane *lane) {
    g_autoptr(GString) text = g_string_new(NULL);
    size_t width = strlen(lane->heading);
    for (size_t row = 0; row < layout->rows; row++) {
        format_cell(text, layout, lane, row, SIZE_MAX);
        size_t own = text_width(text->str);
        width = MAX(width, own);
    }
    return width;
}

static bool is_used(const struct layout *layout, size_t index) {
    const struct column *column = &layout->table->columns[index];
    for (size_t row = 0; row < layout->rows; row++) {
        union cell cell = report_cell(layout->table, row, index);
        if (column_has_text(column)
                ? !!cell.text
                : !isnan(cell.number) && (cell.number || column->flags & COLUMN_IF_ANY))
            return true;
    }
    return false;
}

static int choose_decimals(const struct report *report, const struct column *column) {
    if (column->kind == COLUMN_PERCENT) return 1;
    if (column->kind != COLUMN_WEIGHT || report->profile->run->counts_events) return 0;
    return report->profile->weight < 100000000 ? 6 : 3;
}

static void choose_lanes(struct layout *layout) {
    const struct column *columns = layout->table->columns;
    for (size_t i = 0; i < layout->table->column_count; i++) {
        const struct column *column = &columns[i];
        if (column->kind == COLUMN_LINE || column->kind == COLUMN_DEPTH ||
            column->flags & COLUMN_FOR_DATA ||
            (column->flags & (COLUMN_IF_USED | COLUMN_IF_ANY) && !is_used(layout, i)))
            continue;
        struct lane *lane = &layout->lanes[layout->lane_count++];
        *lane = (struct lane){
            .column = column,
            .index = i,
            .heading = column->heading ? column->heading : report_unit(layout->report),
            .decimals = choose_decimals(layout->report, column),
            .branches = i && column[-1].kind == COLUMN_DEPTH ? draw_branches(layout, i - 1) : NULL};
        lane->width = measure(layout, lane);
    }
}

static size_t total_width(const struct layout *layout) {
    size_t width = 0;
    for (size_t i = 0; i < layout->lane_count; i++) width += (i ? GAP : 0) + layout->lanes[i].width;
    return width;
}

/* All names lose the same details. Returns whether that is enough. */
static bool shorten_names(struct layout *layout, size_t width) {
    for (enum name_form form = NAME_WHOLE; form <= NAME_NO_NAMESPACES; form++) {
        for (struct lane *lane = layout->lanes; lane < layout->lanes + layout->lane_count; lane++) {
            lane->form = form;
            if (lane->column->kind == COLUMN_FUNCTION) lane->width = measure(layout, lane);
        }
        if (total_width(layout) <= width) return true;
    }
    return false;
}

static bool drop_a_spare_lane(struct layout *layout) {
    for (size_t i = layout->lane_count; i-- > 0;) {
        if (!(layout->lanes[i].column->flags & COLUMN_SPARE)) continue;
        memmove(&layout->lanes[i], &layout->lanes[i + 1],
                (--layout->lane_count - i) * sizeof(struct lane));
        return true;
    }
    return false;
}

/* In the end the widest columns are cut, a file's before a function's. */
static void fit(struct layout *layout, size_t width) {
    while (!shorten_names(layout, width) && drop_a_spare_lane(layout)) continue;
    struct lane *lanes = layout->lanes, *end = lanes + layout->lane_count;
    while (total_width(layout) > width) {
        struct lane *widest = NULL;
        size_t most = 0;
        for (struct lane *lane = lanes; lane < end; lane++) {
            size_t claim = lane->width * (lane->column->kind == COLUMN_FILE ? 3 : 2);
            if (lane->column->kind <= COLUMN_WORD || lane->width <= NARROWEST || claim <= most)
                continue;
            most = claim;
            widest = lane;
        }
        if (!widest) return;
        widest->width--;
    }
}

static void append_padded(GString *out, const struct layout *layout, const struct lane *lane,
                          const char *text) {
    int padding = MAX(0, (int)lane->width - (int)text_width(text));
    int before = column_has_text(lane->column) ? 0 : padding;
    g_string_append_printf(out, "%*s%s%*s", before, "", text, padding - before + GAP, "");
    if (lane + 1 < layout->lanes + layout->lane_count) return;
    while (out->len && out->str[out->len - 1] == ' ') g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

void append_text_table(GString *out, const struct report *report, const struct report_table *table,
                       size_t rows, const struct screen *screen) {
    g_autofree struct lane *lanes = NEW_ARRAY(struct lane, table->column_count);
    struct layout layout = {report, table, rows, 0, lanes, screen->full_names};
    choose_lanes(&layout);
    if (!screen->full_names) fit(&layout, screen->width ? screen->width : DEFAULT_WIDTH);

    const struct lane *end = lanes + layout.lane_count;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const struct lane *lane = lanes; lane < end; lane++)
        append_padded(out, &layout, lane, lane->heading);
    for (size_t row = 0; row < rows; row++) {
        for (const struct lane *lane = lanes; lane < end; lane++) {
            format_cell(text, &layout, lane, row, lane->width);
            append_padded(out, &layout, lane, text->str);
        }
    }
    for (const struct lane *lane = lanes; lane < end; lane++) g_strfreev(lane->branches);
}
