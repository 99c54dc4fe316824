#include "postproc/report/request.h"

#include "postproc/report/formats/formats.h"
#include "postproc/report/summary.h"

void report_make(struct report *report, const char *name, view_function *view,
                 const struct profile *profile, struct query query) {
    g_autofree uint8_t *found = profile->activities ? NULL : stack_activities(profile);
    query.activities = found ? found : profile->activities;
    sum_activities(query.sums, profile, query.activities);
    report_init(report, name, profile);
    add_summary(report, query.activities, query.sums);
    view(report, &query);
    if (profile->weight) return;
    bool is_part = profile->selection && profile->selection->description;
    report->advice = is_part ? "Nothing was sampled in this selection." : "Nothing was sampled.";
}

void write_overview(FILE *out, struct profile *profile) {
    static const struct selection SELECTION = {.hidden_activities = HIDDEN_FROM_VIEWS};
    profile->selection = &SELECTION;
    select_stacks(profile);
    struct report report;
    report_make(&report, "overview", view_overview, profile, (struct query){.top = OVERVIEW_ROWS});
    struct screen screen = screen_of(out);
    write_text(out, &report, &screen);
    report_clear(&report);
}
