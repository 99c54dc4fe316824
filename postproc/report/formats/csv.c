#include "postproc/report/formats/formats.h"
#include "postproc/support/arrays.h"

static void write_string(FILE *out, const char *text) {
    g_autoptr(GString) safe = g_string_new(NULL);
    append_text(safe, text, "");
    /* A spreadsheet would run it as a formula. */
    char first = safe->str[strspn(safe->str, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
    for (const char *at = safe->str; *at; at++) {
        if (*at == '"') fputc('"', out);
        fputc(*at, out);
    }
    fputc('"', out);
}

static void write_cell(FILE *out, const struct report *report, const struct column *column,
                       union cell cell) {
    if (column_has_text(column)) {
        if (cell.text) write_string(out, cell.text);
    } else if (!isnan(cell.number)) {
        struct figure figure = report_figure(report, column, cell.number);
        fprintf(out, "%.*f", figure.decimals, figure.value);
    }
}

static void write_rows(FILE *out, const struct report *report, const struct report_table *table,
                       struct string_table *keys) {
    g_autofree size_t *sources = NEW_ARRAY(size_t, keys->strings->len); /* from 1 */
    for (size_t i = 0; i < table->column_count; i++)
        sources[string_table_add(keys, table->columns[i].key)] = i + 1;
    for (size_t row = 0; row < table->row_count; row++) {
        fputs(table->key, out);
        for (size_t i = 0; i < keys->strings->len; i++) {
            fputc(',', out);
            if (!sources[i]) continue;
            size_t column = sources[i] - 1;
            write_cell(out, report, &table->columns[column], report_cell(table, row, column));
        }
        fputc('\n', out);
    }
}

static void write_table(FILE *out, const struct report *report, const struct report_table *table) {
    for (size_t i = 0; i < table->column_count; i++) {
        write_string(out, table->columns[i].key);
        fputc(i + 1 < table->column_count ? ',' : '\n', out);
    }
    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t i = 0; i < table->column_count; i++) {
            write_cell(out, report, &table->columns[i], report_cell(table, row, i));
            fputc(i + 1 < table->column_count ? ',' : '\n', out);
        }
    }
}

/* Those that have rows, or else the first. */
static void write_separately(FILE *out, const struct report *report) {
    size_t written = 0;
    for (size_t i = 0; i < report->tables->len; i++) {
        const struct report_table *table = report->tables->pdata[i];
        if (!table->row_count) continue;
        if (written++) fputc('\n', out);
        write_table(out, report, table);
    }
    if (!written) write_table(out, report, report->tables->pdata[0]);
}

void write_csv(FILE *out, const struct report *report) {
    if (report->has_separate_tables) {
        write_separately(out, report);
        return;
    }
    struct string_table keys;
    string_table_init(&keys);
    for (size_t i = 0; i < report->tables->len; i++) {
        const struct report_table *table = report->tables->pdata[i];
        for (size_t k = 0; k < table->column_count; k++)
            string_table_add(&keys, table->columns[k].key);
    }
    fputs("table", out);
    for (size_t i = 0; i < keys.strings->len; i++)
        fprintf(out, ",%s", (char *)keys.strings->pdata[i]);
    fputc('\n', out);
    for (size_t i = 0; i < report->tables->len; i++)
        write_rows(out, report, report->tables->pdata[i], &keys);
    string_table_clear(&keys);
}
