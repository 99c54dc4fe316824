#include "postproc/support/json.h"
#include "postproc/report/formats/formats.h"

static json_t *cell_value(const struct report *report, const struct column *column,
                          union cell cell) {
    if (column_has_text(column)) return json_text(cell.text);
    if (isnan(cell.number)) return json_null();
    struct figure figure = report_figure(report, column, cell.number);
    bool whole = !figure.decimals && fabs(figure.value) < 0x1p63;
    return whole ? json_integer((json_int_t)figure.value) : json_real(figure.value);
}

static json_t *table_value(const struct report *report, const struct report_table *table) {
    json_t *rows = json_array();
    for (size_t row = 0; row < table->row_count; row++) {
        json_t *cells = json_object();
        for (size_t i = 0; i < table->column_count; i++) {
            const struct column *column = &table->columns[i];
            json_object_set_new(cells, column->key,
                                cell_value(report, column, report_cell(table, row, i)));
        }
        json_array_append_new(rows, cells);
    }
    return json_pack("{ss so so sI}", "name", table->key, "title", json_text(table->title), "rows",
                     rows, "omitted_rows", (json_int_t)table->omitted);
}

void write_json(FILE *out, const struct report *report) {
    json_t *facts = json_array(), *tables = json_array();
    for (size_t i = 0; i < report->facts->len; i++) {
        const struct fact *fact = &g_array_index(report->facts, struct fact, i);
        json_array_append_new(
            facts, json_pack("{ss so}", "label", fact->label, "text", json_text(fact->text)));
    }
    for (size_t i = 0; i < report->tables->len; i++)
        json_array_append_new(tables, table_value(report, report->tables->pdata[i]));
    json_t *total = cell_value(report, &(struct column){.kind = COLUMN_WEIGHT},
                               NUMBER(report->profile->weight));
    json_t *root = json_pack("{ss ss so so so}", "view", report->view, "unit", report_unit(report),
                             "total", total, "summary", facts, "tables", tables);
    json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
    json_decref(root);
}
