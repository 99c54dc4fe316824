#include "postproc/write/listings.h"

G_GNUC_PRINTF(2, 3) static void write_line(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) text = g_string_new(NULL);
    append_text(text, line, "");
    fprintf(out, "%s\n", text->str);
}

void write_runs(FILE *out, const GPtrArray *runs) {
    int width = 0;
    for (size_t i = 0; i < runs->len; i++)
        width = MAX(width, (int)strlen(((struct run *)runs->pdata[i])->id));
    write_line(out, "%-*s  %-25s  ranks  processes  program", width, "run", "started");
    for (size_t i = 0; i < runs->len; i++) {
        const struct run *run = runs->pdata[i];
        g_autofree char *date = format_date(run->start_epoch_us, TRUE);
        write_line(out, "%-*s  %-25s  %5zu  %9u  %s", width, run->id, date,
                   run_count_ranks(run, NULL), run->processes->len,
                   def_value(run->def, "executable", "unknown"));
    }
}

void write_result_path(FILE *out, const char *purpose, const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    write_line(out, "%s: %s", purpose, path);
}
