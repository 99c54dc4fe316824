/* What changed between two runs. Functions are matched by name, as the program was rebuilt. */
#include "postproc/gpu/gpu_report.h"
#include "postproc/report/summary.h"
#include "postproc/report/views/views.h"

enum { BEFORE, AFTER, SIDES };

#define CHANGE_COLUMNS                                                                             \
    {"change", "change", COLUMN_WEIGHT, COLUMN_SIGNED},                                            \
        {"margin", "+/-", COLUMN_WEIGHT, COLUMN_IF_USED}, {"before", "before", COLUMN_WEIGHT, 0},  \
    {                                                                                              \
        "after", "after", COLUMN_WEIGHT, 0                                                         \
    }

#define CHANGE_CELLS(before, after, variance)                                                      \
    NUMBER((double)(after) - (double)(before)), NUMBER(margin_of(variance)), NUMBER(before),       \
        NUMBER(after)

static const struct column ACTIVITY_COLUMNS[] = {
    CHANGE_COLUMNS, {"activity", "activity", COLUMN_WORD, 0}, {0}};
static const struct column FUNCTION_COLUMNS[] = {
    CHANGE_COLUMNS,
    {"total_change", "with callees", COLUMN_WEIGHT, COLUMN_SIGNED},
    {"function", "function", COLUMN_FUNCTION, 0},
    {0}};

struct change {
    const char *name;
    uint64_t self[SIDES], total[SIDES];
    double variance;
};

static double difference(const uint64_t weights[SIDES]) {
    return (double)weights[AFTER] - (double)weights[BEFORE];
}

static int by_self(const void *left, const void *right) {
    const struct change *a = left, *b = right;
    return DESCENDING(fabs(difference(a->self)), fabs(difference(b->self)));
}

static int by_total(const void *left, const void *right) {
    const struct change *a = left, *b = right;
    return DESCENDING(fabs(difference(a->total)), fabs(difference(b->total)));
}

static void add_side(GArray *changes, struct string_table *names, const struct profile *profile,
                     size_t side) {
    struct spots spots;
    spots_init(&spots, profile, BY_NAME, NULL);
    spots_add_totals(&spots);
    for (size_t i = 0; i < spots.list->len; i++) {
        const struct spot *spot = spot_at(spots.list, i);
        if (!spot->total) continue;
        uint32_t number = string_table_add(names, spot->function->name);
        if (number == changes->len)
            g_array_append_vals(changes, &(struct change){.name = spot->function->name}, 1);
        struct change *change = &g_array_index(changes, struct change, number);
        change->self[side] = spot->self;
        change->total[side] = spot->total;
        change->variance += spot->variance;
    }
    spots_clear(&spots);
}

static void add_functions(struct report *report, const struct query *query) {
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct change));
    struct string_table names;
    string_table_init(&names);
    add_side(changes, &names, query->base, BEFORE);
    add_side(changes, &names, report->profile, AFTER);
    string_table_clear(&names);
    g_array_sort(changes, by_total);
    if (!query->by_total) g_array_sort(changes, by_self);
    struct report_table *table = report_add_table(
        report, "functions", report_printf(report, "Functions' own %s", report_unit(report)),
        FUNCTION_COLUMNS, query->top);
    for (size_t i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        ADD_ROW(table, CHANGE_CELLS(change->self[BEFORE], change->self[AFTER], change->variance),
                NUMBER(difference(change->total)), TEXT(change->name));
    }
}

static void add_activities(struct report *report, const struct query *query) {
    struct activity_cost before[ACTIVITY_COUNT];
    const struct activity_cost *after = query->sums;
    g_autofree uint8_t *base_activities = stack_activities(query->base);
    sum_activities(before, query->base, base_activities);
    struct report_table *table = report_add_table(
        report, "activities", report_printf(report, "Activities, in %s", report_unit(report)),
        ACTIVITY_COLUMNS, SIZE_MAX);
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        if (before[i].weight || after[i].weight)
            ADD_ROW(table,
                    CHANGE_CELLS(before[i].weight, after[i].weight,
                                 before[i].variance + after[i].variance),
                    TEXT(ACTIVITY_NAMES[i]));
}

void view_diff(struct report *report, const struct query *query) {
    const struct profile *base = query->base, *profile = report->profile;
    const struct profile *base_cpu = query->base_gpu ? query->base_gpu->cpu : base;
    ADD_FACT(report, false, "Base", "%s, run %s",
             def_value(base->run->def, "executable", "unknown"), base->run->id);
    size_t first_loss = report->facts->len;
    if (query->base_gpu) add_gpu_losses(report, query->base_gpu);
    add_all_losses(report, base_cpu);
    for (size_t i = first_loss; i < report->facts->len; i++) {
        struct fact *fact = &g_array_index(report->facts, struct fact, i);
        fact->text = report_printf(report, "in the base, %s", fact->text);
    }
    if (base->weight)
        ADD_FACT(report, false, "Change", "%+.1f%%, from %s to %s over all %s",
                 100 * ((double)profile->weight / (double)base->weight - 1),
                 report_amount(report, base->weight), report_amount(report, profile->weight),
                 query->is_of_gpu ? "streams" : "threads");
    ADD_FACT(report, false, "Elapsed", "%.3f s before, %.3f s after", elapsed_seconds(base_cpu),
             elapsed_seconds(query->is_of_gpu ? query->gpu->cpu : profile));
    add_activities(report, query);
    add_functions(report, query);
}
