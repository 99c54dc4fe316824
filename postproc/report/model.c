#include "postproc/report/model.h"

#include <inttypes.h>

static void free_table(void *table) {
    g_array_unref(((struct report_table *)table)->cells);
    g_free(table);
}

void report_init(struct report *report, const char *view, const struct profile *profile) {
    *report = (struct report){.view = view,
                              .profile = profile,
                              .facts = g_array_new(FALSE, FALSE, sizeof(struct fact)),
                              .tables = g_ptr_array_new_with_free_func(free_table),
                              .strings = g_string_chunk_new(4096)};
}

void report_clear(struct report *report) {
    g_array_unref(report->facts);
    g_ptr_array_unref(report->tables);
    g_string_chunk_free(report->strings);
}

const char *report_printf(struct report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(report->strings, text);
}

struct report_table *report_add_table(struct report *report, const char *key, const char *title,
                                      const struct column *columns, size_t limit) {
    struct report_table *table = g_new(struct report_table, 1);
    *table = (struct report_table){.key = key,
                                   .title = title,
                                   .columns = columns,
                                   .limit = limit,
                                   .cells = g_array_new(FALSE, FALSE, sizeof(union cell))};
    while (columns[table->column_count].key) table->column_count++;
    g_ptr_array_add(report->tables, table);
    return table;
}

void report_add_row(struct report_table *table, const union cell *cells, size_t count) {
    g_assert(count == table->column_count);
    if (table->row_count == table->limit) {
        table->omitted++;
        return;
    }
    g_array_append_vals(table->cells, cells, count);
    table->row_count++;
}

const char *report_amount(struct report *report, uint64_t weight) {
    if (report->profile->run->counts_events)
        return report_printf(report, "%" PRIu64 " events", weight);
    return report_printf(report, "%.*f s", weight && weight < 1000000 ? 6 : 3,
                         (double)weight / 1e9);
}

struct figure report_figure(const struct report *report, const struct column *column,
                            double number) {
    if (column->kind == COLUMN_REAL)
        return (struct figure){number,
                               number != 0 ? MAX(0, 15 - (int)floor(log10(fabs(number)))) : 0};
    if (column->kind == COLUMN_READING && number != round(number))
        return (struct figure){number, 6};
    if (column->kind == COLUMN_PERCENT) return (struct figure){round(number * 1e4) / 1e4, 4};
    if (column->kind == COLUMN_WEIGHT && !report->profile->run->counts_events)
        return (struct figure){round(number) / 1e9, 9};
    return (struct figure){round(number), 0};
}
