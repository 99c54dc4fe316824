/* The exact totals of the program's timers and user events. */
#include "postproc/probes/totals.h"
#include "postproc/report/views/views.h"
#include "postproc/support/arrays.h"
#include "postproc/tree/selection.h"

#include <stdlib.h>

static const struct column TIMER_COLUMNS[] = {
    {"calls", "calls", COLUMN_COUNT, 0},
    {"inclusive", "inclusive", COLUMN_WEIGHT, COLUMN_IF_ANY},
    {"exclusive", "exclusive", COLUMN_WEIGHT, COLUMN_IF_ANY},
    {"timer", "timer", COLUMN_TEXT, 0},
    {0}};

static const struct column EVENT_COLUMNS[] = {
    {"count", "count", COLUMN_COUNT, 0}, {"min", "min", COLUMN_REAL, 0},
    {"mean", "mean", COLUMN_REAL, 0},    {"max", "max", COLUMN_REAL, 0},
    {"event", "event", COLUMN_TEXT, 0},  {0}};

struct flat_timer {
    struct timer_total total;
    const char *name;
};

static int by_inclusive(const void *left, const void *right) {
    const struct flat_timer *a = left, *b = right;
    if (a->total.inclusive != b->total.inclusive)
        return DESCENDING(a->total.inclusive, b->total.inclusive);
    if (a->total.calls != b->total.calls) return DESCENDING(a->total.calls, b->total.calls);
    return g_strcmp0(a->name, b->name);
}

static void add_timers(struct report *report, const struct probe_totals *totals, size_t top) {
    const struct profile *profile = report->profile;
    const GPtrArray *names = profile->run->modules.timers.strings;
    g_autofree bool *within =
        stacks_within_timers(profile->run, &profile->stacks, &profile->names, profile->selection);
    g_autofree struct flat_timer *timers = NEW_ARRAY(struct flat_timer, names->len);
    GHashTableIter paths;
    g_hash_table_iter_init(&paths, totals->paths);
    for (void *key, *total; g_hash_table_iter_next(&paths, &key, &total);) {
        uint32_t stack = GPOINTER_TO_UINT(key);
        if (!stack || (within && !within[stack])) continue;
        size_t number = profile->stacks.nodes[stack].label - FIRST_TIMER_SITE;
        timer_total_add(&timers[number].total, total);
        timers[number].name = bare_timer_name(names->pdata[number]);
    }
    for (size_t i = 0; i < names->len; i++) timers[i].total.inclusive -= timers[i].total.nested;
    qsort(timers, names->len, sizeof *timers, by_inclusive);

    struct report_table *table =
        report_add_table(report, "timers",
                         report_printf(report, "Timers, exact, in %s",
                                       totals->has_amounts ? report_unit(report) : "calls"),
                         TIMER_COLUMNS, top);
    for (const struct flat_timer *timer = timers; timer < timers + names->len; timer++)
        if (timer->name)
            ADD_ROW(table, NUMBER(timer->total.calls),
                    NUMBER(totals->has_amounts ? (double)timer->total.inclusive : NAN),
                    NUMBER(totals->has_amounts ? (double)timer->total.exclusive : NAN),
                    TEXT(timer->name));
}

static gboolean add_event(void *name, void *value, void *table) {
    const struct event_total *event = value;
    double mean = event->sum / (double)event->count;
    ADD_ROW(table, NUMBER(event->count), NUMBER(isinf(event->least) ? NAN : event->least),
            NUMBER(isinf(mean) ? NAN : mean), NUMBER(isinf(event->most) ? NAN : event->most),
            TEXT(name));
    return FALSE;
}

/* Totals cannot be cut at a time, or by what ran in them. */
static bool can_select_totals(const struct selection *selection) {
    return !selection || !(selects_times(selection) || selects_activities(selection) ||
                           selection->names || selection->ignored);
}

void view_timers(struct report *report, const struct query *query) {
    const struct selection *selection = report->profile->selection;
    struct probe_totals totals;
    probe_totals_init(&totals);
    if (can_select_totals(selection)) probe_totals_add_all(&totals, report->profile);
    if (!report->profile->run->modules.timer_groups->len)
        report->advice = "This run has no timers; TAU.h's macros and NVTX ranges make them.";
    add_timers(report, &totals, query->top);
    struct report_table *events =
        report_add_table(report, "user_events", "User events", EVENT_COLUMNS, query->top);
    events->minor = report->is_overview;
    if (!selection || !selection->timers) g_tree_foreach(totals.events, add_event, events);
    probe_totals_clear(&totals);
}
