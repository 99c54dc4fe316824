#include "postproc/command.h"
#include "postproc/report/summary.h"
#include "postproc/write/listings.h"
#include "postproc/write/otf2.h"
#include "postproc/write/results.h"

/* How every little-endian OTF2 file starts. */
#define CHUNK_START "\003B"

static const struct result_kind KINDS[] = {
    {"", OTF2_ARCHIVE_NAME "\\.otf2", OTF2_CREATOR, true},
    {"", OTF2_ARCHIVE_NAME "\\.def", OTF2_CREATOR, true},
    {OTF2_ARCHIVE_NAME, "\\d+\\.(evt|def)", CHUNK_START, true},
    {0}};

int main(int argc, char **argv) {
    gboolean enter_leave = FALSE;
    const GOptionEntry options[] = {
        {"enter-leave", 0, 0, G_OPTION_ARG_NONE, &enter_leave,
         "Write Enter and Leave events, for viewers that know no samples", NULL},
        {0}};
    struct traces traces = {.writes_files = true};
    traces_parse(&traces, argc, argv, "Writes the newest run traced in DIR as an OTF2 archive.",
                 options);
    const struct run *run = traces_open(&traces);
    struct place_rules rules = place_rules_of(run);

    struct results results;
    results_begin(&results, traces.output, KINDS);
    struct profile *profile = profile_read_share(run, PROFILE_TOTALS, NULL);
    say_losses(profile);
    write_otf2(&results, profile, &rules, enter_leave ? OTF2_ENTER_LEAVE : OTF2_CALLING_CONTEXTS);
    results_commit(&results);

    write_result_path(stdout, "For trace viewers", traces.output, OTF2_ARCHIVE_NAME ".otf2");
    profile_free(profile);
    traces_close(&traces);
    return command_finish();
}
