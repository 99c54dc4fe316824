#include "postproc/command.h"
#include "postproc/gpu/gpu_report.h"
#include "postproc/report/request.h"
#include "postproc/team/team.h"
#include "postproc/write/listings.h"
#include "postproc/write/tau.h"

#define PROFILE_NAME "profile(\\.\\d+){3}"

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
    const struct run *run = traces_open(&traces);
    struct place_rules rules = place_rules_of(run);
    rules.whole_paths = whole_paths;

    const struct result_kind kinds[] = {
        {"", PROFILE_NAME, TAU_PROFILE_SIGNATURE, !profiles_only},
        {"", "ebstrace\\.processed(\\.\\d+){4}", TAU_PROCESSED_SIGNATURE, !profiles_only},
        {TAU_PROFILES_FOLDER, PROFILE_NAME, TAU_PROFILE_SIGNATURE, true},
        {0}};
    struct results results;
    results_begin(&results, traces.output, kinds);
    struct profile *profile = profile_read_share(run, PROFILE_BY_THREAD, NULL);
    write_tau_profiles(&results, profile, &rules);
    if (!profiles_only) write_tau_processed(&results, profile, &rules);
    team_dissolve();
    struct gpu_profile *gpu = gpu_profile_read(profile, false);
    if (gpu) write_gpu_tau_profiles(&results, gpu, &rules);
    results_commit(&results);

    write_overview(stdout, profile, gpu);
    gpu_profile_free(gpu);
    putchar('\n');
    write_result_path(stdout, "For ParaProf and pprof", traces.output, TAU_PROFILES_FOLDER);
    profile_free(profile);
    traces_close(&traces);
    return command_finish();
}
