#include "postproc/html/excerpts.h"

#include "postproc/support/arrays.h"

enum { LINES_AROUND = 12, MAX_LINE_BYTES = 400 };

static int compare_shares(const struct wanted_line *a, const struct wanted_line *b) {
    return (a->share < b->share) - (a->share > b->share);
}

static int by_file(const void *left, const void *right) {
    const struct wanted_line *a = left, *b = right;
    return a->file == b->file ? compare_shares(a, b) : a->file < b->file ? -1 : 1;
}

static int by_hottest_line(const void *left, const void *right) {
    const struct wanted_file *a = left, *b = right;
    return compare_shares(a->lines, b->lines);
}

GArray *group_by_file(GArray *lines) {
    g_array_sort(lines, by_file);
    GArray *files = g_array_new(FALSE, FALSE, sizeof(struct wanted_file));
    for (size_t i = 0; i < lines->len; i++) {
        const struct wanted_line *line = &g_array_index(lines, struct wanted_line, i);
        if (i == 0 || line->file != line[-1].file)
            g_array_append_vals(files, &(struct wanted_file){line->file, line, 0}, 1);
        g_array_index(files, struct wanted_file, files->len - 1).count++;
    }
    g_array_sort(files, by_hottest_line);
    return files;
}

/* A file takes at most a quarter of what is left, so that others get their turn. */
static bool *choose_lines(const struct source_text *text, const struct wanted_file *wanted,
                          size_t *bytes) {
    bool *chosen = NEW_ARRAY(bool, text->count);
    size_t taken = 0;
    for (size_t i = 0; i < wanted->count && taken <= *bytes / 4; i++) {
        size_t at = wanted->lines[i].line - 1;
        for (size_t k = at - MIN(at, LINES_AROUND); k <= at + LINES_AROUND && k < text->count;
             k++) {
            if (!chosen[k]) taken += strnlen(text->lines[k], MAX_LINE_BYTES) + 1;
            chosen[k] = true;
        }
    }
    *bytes -= MIN(*bytes, taken);
    return chosen;
}

void add_excerpts(json_t *file, const struct source_text *text, const struct wanted_file *wanted,
                  size_t *bytes) {
    g_autofree bool *chosen = choose_lines(text, wanted, bytes);
    g_autoptr(GString) line = g_string_new(NULL);
    json_t *lines = NULL;
    for (size_t i = 0; i < text->count; i++) {
        if (!chosen[i]) continue;
        if (i == 0 || !chosen[i - 1])
            json_array_append_new(
                json_object_get(file, "excerpts"),
                json_pack("{sI so}", "first", (json_int_t)i + 1, "lines", lines = json_array()));
        shorten_text(g_string_assign(line, text->lines[i]), 0, MAX_LINE_BYTES);
        json_array_append_new(lines, json_text(line->str));
    }
    json_object_set_new(file, "changed", json_boolean(text->changed));
    json_object_set_new(file, "newer", json_boolean(text->is_newer));
}
