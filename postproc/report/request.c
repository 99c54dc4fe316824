#include "postproc/report/request.h"

#include "postproc/gpu/gpu_report.h"
#include "postproc/report/formats/formats.h"
#include "postproc/report/summary.h"

void report_make(struct report *report, const char *name, view_function *view,
                 const struct profile *profile, struct query query) {
    g_autofree uint8_t *found = profile->activities ? NULL : stack_activities(profile);
    query.activities = found ? found : profile->activities;
    sum_activities(query.sums, profile, query.activities);
    report_init(report, name, profile);
    if (query.is_of_gpu) {
        add_gpu_facts(report, query.gpu);
        add_selection(report);
        ADD_FACT(report, false, "Total", "%s", report_amount(report, profile->weight));
    } else {
        add_summary(report, query.activities, query.sums);
    }
    view(report, &query);
    bool has_openacc = report->is_overview && def_value(profile->run->def, "openacc", NULL);
    if (has_openacc || profile->weight || query.acc || (query.gpu && !query.is_of_gpu)) return;
    bool is_part = profile->selection && profile->selection->description;
    report->advice = is_part ? "Nothing was sampled in this selection." : "Nothing was sampled.";
}

void write_overview(FILE *out, struct profile *profile, const struct gpu_profile *gpu) {
    static const struct selection SELECTION = {.hidden_activities = HIDDEN_FROM_VIEWS};
    profile->selection = &SELECTION;
    select_stacks(profile);
    struct report report;
    report_make(&report, "overview", view_overview, profile,
                (struct query){.top = OVERVIEW_ROWS, .gpu = gpu, .counted = gpu});
    struct screen screen = screen_of(out);
    write_text(out, &report, &screen);
    report_clear(&report);
}
