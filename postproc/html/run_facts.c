#include "postproc/html/run_facts.h"

#include "postproc/gpu/gpu_report.h"
#include "postproc/probes/metrics.h"
#include "postproc/report/request.h"

/* A key names a colour in theme.css. */
static const struct {
    const char *key, *name;
} CATEGORIES[CATEGORY_COUNT] = {
    [ACTIVITY_WORK] = {"work", "Work"},          [ACTIVITY_MPI] = {"mpi", "MPI"},
    [ACTIVITY_OPENMP] = {"openmp", "OpenMP"},    [ACTIVITY_CUDA] = {"cuda", "CUDA"},
    [ACTIVITY_BLOCKED] = {"blocked", "Blocked"}, [ACTIVITY_IDLE] = {"idle", "Idle"},
    [CATEGORY_KERNEL] = {"kernel", "Kernels"},   [CATEGORY_TRANSFER] = {"transfer", "Transfers"},
    [CATEGORY_OPENACC] = {"openacc", "OpenACC"},
};

/* The facts that a reader must not miss, unless they are minor. */
static const char *const WARNINGS[] = {"Missing", "Lost",    "Cut short", "Selected",  "GPU lost",
                                       "Note",    "Omitted", "Hosts",     "Unsampled", "Cut stacks",
                                       "Limited", "Partial", NULL};

static void view_facts_alone(struct report *report, const struct query *query) {
    if (query->gpu) add_gpu_facts(report, query->gpu);
}

static json_t *describe_facts(const struct profile *profile, const struct gpu_profile *gpu,
                              double omitted_share) {
    struct report report;
    report_make(&report, "html", view_facts_alone, profile, (struct query){.gpu = gpu});
    if (!run_is_sampled(profile->run))
        ADD_FACT(&report, false, "Note", "%s",
                 "without samples, the timeline shows the timers' totals, and not when each ran");
    if (omitted_share > 0)
        ADD_FACT(&report, omitted_share < 0.01, "Omitted",
                 "%.2f%% is in rare stacks, some of whose frames are merged into [omitted]",
                 100 * omitted_share);
    json_t *facts = json_array();
    FOR_EACH(const struct fact, fact, report.facts) {
        bool warns = !fact->minor && g_strv_contains(WARNINGS, fact->label) &&
                     strcmp(fact->text, "nothing") != 0;
        json_array_append_new(facts, json_pack("{ss so sb}", "label", fact->label, "text",
                                               json_text(fact->text), "warns", warns));
    }
    report_clear(&report);
    return facts;
}

static json_t *describe_rows(const GArray *rows) {
    json_t *list = json_array();
    for (size_t i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        json_array_append_new(list,
                              json_pack("{so so sI si sI}", "name", json_text(row->name), "host",
                                        json_text(def_value(&row->process->def, "host", "")),
                                        "rank", (json_int_t)row->process->def.rank, "group",
                                        (int)row->group, "stage", (json_int_t)row->stage));
    }
    return list;
}

json_t *describe_run(const struct profile *profile, const struct gpu_profile *gpu,
                     const struct contexts *contexts, const GArray *rows,
                     const struct time_axis *axis) {
    const struct run *run = profile->run;
    json_t *categories = json_array();
    for (unsigned i = 0; i < CATEGORY_COUNT; i++)
        json_array_append_new(categories,
                              json_pack("{ss ss sb}", "key", CATEGORIES[i].key, "name",
                                        CATEGORIES[i].name, "onGpu", category_is_gpus(i)));
    uint64_t samples = 0;
    for (size_t i = 0; i < profile->thread_count; i++)
        samples += profile->threads[i].tally.samples + profile->threads[i].tally.ticks;
    const char *counter = run->counts_events ? run_metric(run) : "";

    json_t *root = json_pack("{so so so}", "categories", categories, "rows", describe_rows(rows),
                             "facts", describe_facts(profile, gpu, contexts->omitted_share));
    json_object_set_new(root, "program",
                        json_text(base_name(def_value(run->def, "executable", "unknown"))));
    json_object_set_new(root, "counter", json_text(counter));
    json_object_set_new(root, "hasRanks", json_boolean(run_count_ranks(run, NULL)));
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {{"samples", samples},
                   {"startedMs", run->start_epoch_us / 1000},
                   {"startNs", axis->start_ns - run->start_epoch_us * 1000},
                   {"durationNs", axis->duration_ns},
                   {"sliceNs", axis->slice_ns},
                   {"slices", axis->slices}};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        json_object_set_new(root, numbers[i].key, json_integer((json_int_t)numbers[i].value));
    return root;
}
