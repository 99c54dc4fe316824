#include "postproc/command.h"
#include "postproc/report/filters.h"
#include "postproc/report/output.h"
#include "postproc/write/report.h"

struct format {
    const char *name, *suffix; /* -o with this suffix implies the format */
    enum profile_detail detail;
    void (*write_profile)(FILE *out, const struct profile *profile); /* NULL if it shows a view */
};

static const struct format FORMATS[] = {
    {"text", ".txt", PROFILE_TOTALS, NULL},
    {"folded", ".folded", PROFILE_TOTALS, write_folded},
};

static const struct format *choose_format(const char *name, const char *path) {
    for (const struct format *format = FORMATS; format < FORMATS + G_N_ELEMENTS(FORMATS); format++)
        if (name ? strcmp(name, format->name) == 0 : path && g_str_has_suffix(path, format->suffix))
            return format;
    if (name) command_refuse("there is no format \"%s\"", name);
    return FORMATS;
}

int main(int argc, char **argv) {
    g_autofree char *format_name = NULL, *path = NULL;
    int top = DEFAULT_HOT_SPOTS;
    struct filters filters = {0};
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format_name, "text (default) or folded", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Write to this file", "FILE"},
        {"top", 0, 0, G_OPTION_ARG_INT, &top, "Show N rows in each table", "N"},
        FILTER_OPTIONS(filters),
        {0}};
    struct traces traces = {0};
    traces_parse(&traces, argc, argv, "Prints the hot spots of the newest run traced in DIR.",
                 options);
    const struct format *format = choose_format(format_name, path);
    if (top < 1) command_refuse("--top must be at least 1");
    struct selection selection = filters_select(&filters);

    const struct run *run = traces_open(&traces);
    struct output output;
    output_open(&output, path);
    struct profile *profile = profile_read_part(run, format->detail, &selection);
    if (format->write_profile) {
        say_losses(profile);
        format->write_profile(output.file, profile);
    } else {
        write_summary(output.file, profile);
        write_hot_spots(output.file, profile, top);
    }
    output_close(&output);
    profile_free(profile);
    selection_clear(&selection);
    traces_close(&traces);
    return command_finish();
}
