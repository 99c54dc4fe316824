#include "postproc/command.h"
#include "postproc/gpu/gpu_report.h"
#include "postproc/probes/metrics.h"
#include "postproc/probes/tau_folders.h"
#include "postproc/report/request.h"
#include "postproc/team/team.h"
#include "postproc/write/listings.h"
#include "postproc/write/tau.h"

#define PROFILE_NAME "profile(\\.\\d+){3}"

static void write_further_metrics(const struct results *results, struct run *run,
                                  const struct place_rules *rules) {
    g_autoptr(GPtrArray) metrics = run_metrics(run);
    for (size_t i = 1; i < metrics->len; i++) {
        run_use_metric(run, metrics->pdata[i]);
        struct profile *profile = profile_read_share(run, PROFILE_BY_THREAD, NULL);
        write_tau_profiles(results, profile, rules);
        profile_free(profile);
    }
    run_use_metric(run, metrics->pdata[0]);
}

/* Each metric's folder must have every thread. */
static void write_gpus(const struct results *results, struct run *run, struct gpu_profile *gpu,
                       const struct place_rules *rules) {
    g_autoptr(GPtrArray) metrics = run_metrics(run);
    for (size_t i = metrics->len; i-- > 0;) {
        run_use_metric(run, metrics->pdata[i]);
        write_gpu_tau_profiles(results, gpu, rules);
    }
}

int main(int argc, char **argv) {
    gboolean profiles_only = FALSE, whole_paths = FALSE;
    const GOptionEntry options[] = {
        {"profiles-only", 0, 0, G_OPTION_ARG_NONE, &profiles_only,
         "Write only " TAU_PROFILES_FOLDER "/, without the per-sample text", NULL},
        {"nostrip", 'n', 0, G_OPTION_ARG_NONE, &whole_paths,
         "Keep whole source paths in the per-sample text", NULL},
        {0}};
    struct traces traces = {.writes_files = true};
    traces_parse(&traces, argc, argv,
                 "Writes profiles for ParaProf and pprof from the newest run traced in DIR,\n"
                 "and prints its hot spots.",
                 options);
    struct run *run = traces_open(&traces);
    struct place_rules rules = place_rules_of(run);
    rules.whole_paths = whole_paths;

    const struct result_kind text_kinds[] = {
        {"", PROFILE_NAME, TAU_PROFILE_SIGNATURE, !profiles_only},
        {"", "ebstrace\\.processed(\\.\\d+){4}", TAU_PROCESSED_SIGNATURE, !profiles_only}};
    g_autoptr(GArray) kinds = g_array_new(TRUE, TRUE, sizeof(struct result_kind));
    g_array_append_vals(kinds, text_kinds, G_N_ELEMENTS(text_kinds));
    add_tau_folders(
        kinds, (struct result_kind){TAU_PROFILES_FOLDER, PROFILE_NAME, TAU_PROFILE_SIGNATURE, true},
        run, traces.output);
    struct results results;
    results_begin(&results, traces.output, (struct result_kind *)kinds->data);
    write_further_metrics(&results, run, &rules);
    struct profile *profile = profile_read_share(run, PROFILE_BY_THREAD, NULL);
    write_tau_profiles(&results, profile, &rules);
    if (!profiles_only) write_tau_processed(&results, profile, &rules);
    team_dissolve();
    struct gpu_profile *gpu = gpu_profile_read(profile, false);
    if (gpu) write_gpus(&results, run, gpu, &rules);
    results_commit(&results);

    write_overview(stdout, profile, gpu);
    gpu_profile_free(gpu);
    putchar('\n');
    write_result_path(stdout, "For ParaProf and pprof", traces.output, TAU_PROFILES_FOLDER);
    profile_free(profile);
    traces_close(&traces);
    return command_finish();
}
