#include "postproc/report/formats/formats.h"
#include "postproc/support/arrays.h"

#include <sys/ioctl.h>

enum { LABEL_WIDTH = 12, MIN_WIDTH = 40, ENOUGH_ROWS = 6 };

static size_t size_from(const char *variable, size_t fallback) {
    const char *text = g_getenv(variable);
    uint64_t size;
    return text && g_ascii_string_to_unsigned(text, 10, 1, USHRT_MAX, &size, NULL) ? size
                                                                                   : fallback;
}

struct screen screen_of(FILE *out) {
    struct winsize size = {0};
    ioctl(fileno(out), TIOCGWINSZ, &size);
    size_t width = size_from("COLUMNS", size.ws_col);
    return (struct screen){.width = width ? MAX(width, MIN_WIDTH) : 0,
                           .height = size_from("LINES", size.ws_row)};
}

/* Breaks it, between words where it can, unless `width` is 0. */
static void append_line(GString *out, const char *label, const char *text, size_t width) {
    g_autoptr(GString) safe = g_string_new(NULL);
    append_text(safe, text, "");
    size_t indent = label ? LABEL_WIDTH : 0;
    if (label)
        g_string_append_printf(out, "%s:%*s", label, MAX(1, LABEL_WIDTH - 1 - (int)strlen(label)),
                               "");
    const char *rest = safe->str;
    while (width && (size_t)g_utf8_strlen(rest, -1) > width - indent) {
        const char *edge = g_utf8_offset_to_pointer(rest, (glong)(width - indent));
        const char *gap = memrchr(rest, ' ', edge + 1 - rest);
        g_string_append_len(out, rest, (gap ? gap : edge) - rest);
        g_string_append_printf(out, "\n%*s", (int)indent, "");
        rest = gap ? gap + 1 : edge;
    }
    g_string_append_printf(out, "%s\n", rest);
}

/* How much of the report is shown. */
struct extent_shown {
    size_t *rows; /* of each table */
    bool minor_facts;
};

static void render(GString *out, const struct report *report, const struct extent_shown *shown,
                   const struct screen *screen) {
    for (size_t i = 0; i < report->facts->len; i++) {
        const struct fact *fact = &g_array_index(report->facts, struct fact, i);
        if (shown->minor_facts || !fact->minor)
            append_line(out, fact->label, fact->text, screen->width);
    }
    for (size_t i = 0; i < report->tables->len; i++) {
        const struct report_table *table = report->tables->pdata[i];
        if (!shown->rows[i]) continue;
        append_line(g_string_append_c(out, '\n'), NULL, table->title, screen->width);
        append_text_table(out, report, table, shown->rows[i], screen);
        if (table->omitted && !report->is_overview)
            g_string_append_printf(out, "... and %zu more; --top=N shows N\n", table->omitted);
    }
    if (report->advice)
        append_line(g_string_append_c(out, '\n'), NULL, report->advice, screen->width);
}

static bool drop_a_row(const struct report *report, size_t *rows, size_t floor) {
    size_t longest = 0;
    for (size_t i = 1; i < report->tables->len; i++)
        if (rows[i] >= rows[longest]) longest = i;
    return rows[longest] > floor && rows[longest]--;
}

/* Leaves out the least useful part. Returns false if all that is left is needed. */
static bool shrink(const struct report *report, struct extent_shown *shown) {
    if (drop_a_row(report, shown->rows, ENOUGH_ROWS)) return true;
    if (shown->minor_facts) {
        shown->minor_facts = false;
        return true;
    }
    for (size_t i = 0; i < report->tables->len; i++) {
        if (!shown->rows[i] || !((struct report_table *)report->tables->pdata[i])->minor) continue;
        shown->rows[i] = 0;
        return true;
    }
    return drop_a_row(report, shown->rows, 1);
}

static size_t count_lines(const GString *text) {
    size_t count = 0;
    for (size_t i = 0; i < text->len; i++) count += text->str[i] == '\n';
    return count;
}

void write_text(FILE *out, const struct report *report, const struct screen *screen) {
    g_autofree size_t *rows = NEW_ARRAY(size_t, report->tables->len);
    for (size_t i = 0; i < report->tables->len; i++)
        rows[i] = ((struct report_table *)report->tables->pdata[i])->row_count;
    struct extent_shown shown = {rows, report->is_overview};
    g_autoptr(GString) text = g_string_new(NULL);
    do render(g_string_truncate(text, 0), report, &shown, screen);
    while (report->is_overview && screen->height && count_lines(text) >= screen->height &&
           shrink(report, &shown));
    fputs(text->str, out);
}
