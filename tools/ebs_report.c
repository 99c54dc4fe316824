#include "postproc/command.h"
#include "postproc/write/report.h"

int main(int argc, char **argv) {
    g_autofree char *format = NULL;
    int top = DEFAULT_HOT_SPOTS;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format, "text (default) or folded", "FORMAT"},
        {"top", 0, 0, G_OPTION_ARG_INT, &top, "Show N functions in each table", "N"},
        {0}};
    struct traces traces = {0};
    traces_parse(&traces, argc, argv, "Prints the hot spots of the newest run traced in DIR.",
                 options);
    bool folded = g_strcmp0(format, "folded") == 0;
    if (format && !folded && strcmp(format, "text") != 0)
        command_refuse("--format must be text or folded, not \"%s\"", format);
    if (top < 1) command_refuse("--top must be at least 1");

    struct profile *profile = profile_read(traces_open(&traces), PROFILE_TOTALS);
    if (folded) {
        say_losses(profile);
        write_folded(stdout, profile);
    } else {
        write_summary(stdout, profile);
        write_hot_spots(stdout, profile, top);
    }
    profile_free(profile);
    traces_close(&traces);
    return command_finish();
}
