#include "postproc/command.h"
#include "postproc/gpu/counters.h"
#include "postproc/gpu/gpu_report.h"
#include "postproc/html/html.h"
#include "postproc/openacc/acc_profile.h"
#include "postproc/probes/metrics.h"
#include "postproc/report/filters.h"
#include "postproc/report/formats/formats.h"
#include "postproc/report/output.h"
#include "postproc/report/request.h"
#include "postproc/report/summary.h"
#include "postproc/support/messages.h"

#include <unistd.h>

enum takes { TAKES_SORT = 1, TAKES_FUNCTION = 2, TAKES_BASE = 4 };

static const struct view {
    const char *name;
    view_function *make;
    size_t rows; /* in a table of text, by default */
    unsigned takes;
    enum profile_detail detail;
    const char *help;
} VIEWS[] = {
    {"overview", view_overview, OVERVIEW_ROWS, 0, PROFILE_TOTALS, "hot spots and waits (default)"},
    {"functions", view_functions, 20, TAKES_SORT, PROFILE_TOTALS, "self and total, by function"},
    {"lines", view_lines, 20, TAKES_SORT, PROFILE_TOTALS, "by source line"},
    {"files", view_files, 20, TAKES_SORT, PROFILE_TOTALS, "by source file"},
    {"modules", view_modules, 20, TAKES_SORT, PROFILE_TOTALS, "by executable or library"},
    {"tree", view_tree, 40, 0, PROFILE_TOTALS, "the call tree, from the top down"},
    {"callers", view_callers, 10, TAKES_FUNCTION, PROFILE_TOTALS, "callers and callees"},
    {"source", view_source, 10, TAKES_FUNCTION, PROFILE_TOTALS, "annotated source"},
    {"ranks", view_ranks, 8, 0, PROFILE_BY_THREAD, "imbalance among ranks"},
    {"threads", view_threads, 8, 0, PROFILE_BY_THREAD, "imbalance among threads"},
    {"waits", view_waits, 20, 0, PROFILE_TOTALS, "work against MPI, OpenMP and blocked time"},
    {"timers", view_timers, 20, 0, PROFILE_TOTALS, "exact totals of timers and user events"},
    {"diff", view_diff, 15, TAKES_SORT | TAKES_BASE, PROFILE_TOTALS, "the change from another run"},
    {"gpu", view_gpu, 6, 0, PROFILE_TOTALS, "CUDA kernels: launch paths, stalls and source lines"},
    {"gpu-metrics", view_gpu_metrics, 10, 0, PROFILE_TOTALS,
     "their counters, and what bounds each"},
    {"openacc", view_openacc, 12, 0, PROFILE_TOTALS, "OpenACC regions, transfers and waits"},
    {0},
};

/* With neither writer, it is text. */
static const struct format {
    const char *name, *suffix; /* -o with this suffix implies the format */
    enum profile_detail detail;
    void (*write_profile)(FILE *out, const struct profile *profile);
    void (*write_report)(FILE *out, const struct report *report);
    const char *help;
} FORMATS[] = {
    {"text", ".txt", PROFILE_TOTALS, NULL, NULL, "a view, for the terminal (default)"},
    {"csv", ".csv", PROFILE_TOTALS, NULL, write_csv, "a view, for spreadsheets"},
    {"json", ".json", PROFILE_TOTALS, NULL, write_json, "a view, for scripts"},
    {"folded", ".folded", PROFILE_TOTALS, write_folded, NULL, "all stacks, for flame graphs"},
    {"pprof", ".pb.gz", PROFILE_TOTALS, write_pprof, NULL, "all stacks, for Go's pprof"},
    {"chrome", NULL, PROFILE_TOTALS, write_chrome, NULL, "a timeline, for Perfetto"},
    {"html", ".html", PROFILE_TOTALS, write_html, NULL, "one page to explore, for a browser"},
    {0},
};

/* The command line, as typed. */
struct options {
    char *view, *format, *path, *top, *sort, *function, *base_run, *metric;
    char **base;
    gboolean full_names;
    struct filters filters;
};

static void options_clear(struct options *options) {
    char *texts[] = {options->view, options->format,   options->path,     options->top,
                     options->sort, options->function, options->base_run, options->metric};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) g_free(texts[i]);
    g_strfreev(options->base);
}

static void parse(struct options *options, struct traces *traces, int argc, char **argv) {
    const GOptionEntry entries[] = {
        {"view", 0, 0, G_OPTION_ARG_STRING, &options->view, "What to show", "VIEW"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &options->format, "How to write it", "FORMAT"},
        {"metric", 0, 0, G_OPTION_ARG_STRING, &options->metric,
         "Weigh by one of TAU_METRICS, gpu-samples or gpu-time", "METRIC"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->path, "Write to this file", "FILE"},
        {"top", 0, 0, G_OPTION_ARG_STRING, &options->top, "Show N rows in each table, or all", "N"},
        {"sort", 0, 0, G_OPTION_ARG_STRING, &options->sort, "Rank by self (default) or total",
         "KEY"},
        {"function", 0, 0, G_OPTION_ARG_FILENAME, &options->function,
         "Show this function's callers or source", "PATTERN"},
        {"base", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->base,
         "Compare with the newest run in this directory", "DIR"},
        {"base-run", 0, 0, G_OPTION_ARG_FILENAME, &options->base_run, "Compare with this run",
         "ID"},
        {"full-names", 0, 0, G_OPTION_ARG_NONE, &options->full_names, "Shorten no name", NULL},
        FILTER_OPTIONS(options->filters),
        {0}};
    g_autoptr(GString) help =
        g_string_new("Tells where the newest run traced in DIR spent its time.\n\nViews:");
    for (const struct view *view = VIEWS; view->name; view++)
        g_string_append_printf(help, "\n  %-13s%s", view->name, view->help);
    g_string_append(help, "\n\nFormats:");
    for (const struct format *format = FORMATS; format->name; format++)
        g_string_append_printf(help, "\n  %-13s%s", format->name, format->help);
    traces_parse(traces, argc, argv, help->str, entries);
}

static const struct format *format_of_path(const char *path) {
    g_autofree char *name = g_ascii_strdown(path, -1);
    g_autoptr(GString) suffixes = g_string_new(NULL);
    for (const struct format *format = FORMATS; format->name; format++) {
        if (!format->suffix) continue;
        if (g_str_has_suffix(name, format->suffix) ||
            (format->write_profile == write_html && g_str_has_suffix(name, ".htm")))
            return format;
        g_string_append_printf(suffixes, " %s", format->suffix);
    }
    if (g_regex_match_simple("\\.(svg|pdf|png|jpe?g|xlsx?)$", name, G_REGEX_RAW, 0))
        command_refuse("there is no format for %s; use one of%s, or --format", strrchr(path, '.'),
                       suffixes->str);
    return FORMATS;
}

static const struct format *choose_format(const struct options *options) {
    if (!options->format) return options->path ? format_of_path(options->path) : FORMATS;
    for (const struct format *format = FORMATS; format->name; format++)
        if (strcmp(options->format, format->name) == 0) return format;
    command_refuse("there is no format \"%s\"", options->format);
}

/* Without --view, it is the first that takes the options given. */
static const struct view *choose_view(const struct options *options, const struct format *format) {
    unsigned given = (options->sort ? TAKES_SORT : 0) | (options->function ? TAKES_FUNCTION : 0) |
                     (options->base || options->base_run ? TAKES_BASE : 0);
    if (format->write_profile && (options->view || given))
        command_refuse("--format=%s holds all stacks, and shows no view", format->name);
    for (const struct view *view = VIEWS; view->name; view++) {
        unsigned extra = given & ~view->takes;
        if (options->view ? strcmp(options->view, view->name) != 0 : extra) continue;
        if (!extra) return view;
        command_refuse("--view=%s takes no --%s", view->name,
                       extra & TAKES_SORT   ? "sort"
                       : extra & TAKES_BASE ? "base"
                                            : "function");
    }
    if (options->view) command_refuse("there is no view \"%s\"", options->view);
    command_refuse("--function goes with neither --sort nor --base");
}

/* A filter that the view cannot apply must not pass for applied. */
static void check_filters(const struct filters *filters, const struct view *view) {
    const struct {
        view_function *view;
        bool is_given;
        const char *option, *cause;
    } refusals[] = {
        {view_timers, filters->times, "time", "totals have no times"},
        {view_timers, filters->names, "name", "totals have no functions; use --timer"},
        {view_timers, filters->ignored, "ignore", "totals have no functions; use --timer"},
        {view_timers, filters->activities, "activity", "totals hold all activities"},
        {view_gpu, filters->timers, "timer", "its samples have none; use --metric=gpu-time"},
        {view_gpu, filters->activities, "activity", "that is a thread's"},
        {view_gpu_metrics, filters->threads, "thread", "counters belong to no thread"},
        {view_gpu_metrics, filters->timers, "timer", "counters belong to no timer"},
        {view_gpu_metrics, filters->activities, "activity", "that is a thread's"},
        {view_openacc, filters->activities, "activity", "a span may hold several"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if (refusals[i].view == view->make && refusals[i].is_given)
            command_refuse("--view=%s takes no --%s: %s", view->name, refusals[i].option,
                           refusals[i].cause);
}

static struct query make_query(const struct options *options, const struct view *view,
                               const struct format *format) {
    uint64_t top = format->write_report ? SIZE_MAX : view->rows;
    if (g_strcmp0(options->top, "all") == 0)
        top = SIZE_MAX;
    else if (options->top && !g_ascii_string_to_unsigned(options->top, 10, 1, SIZE_MAX, &top, NULL))
        command_refuse("--top must be at least 1, or all");
    bool by_total = g_strcmp0(options->sort, "total") == 0;
    if (options->sort && !by_total && strcmp(options->sort, "self") != 0)
        command_refuse("--sort must be self or total, not \"%s\"", options->sort);
    if (options->function && !g_utf8_validate(options->function, -1, NULL))
        command_refuse("--function must be UTF-8");
    return (struct query){.top = top,
                          .by_total = by_total,
                          .opens_libraries = options->filters.activities,
                          .function = options->function};
}

static int likeness(const struct run *a, const struct run *b) {
    return 4 * runs_agree_on(a, b, "source") + 2 * runs_agree_on(a, b, "executable") +
           (a->def->has_rank == b->def->has_rank);
}

/* The latest of those before it that are most like it: a launcher may have a run of its own. */
static const struct run *run_before(const GPtrArray *runs, const struct run *run) {
    const struct run *best = NULL;
    for (size_t i = 0; runs->pdata[i] != run; i++)
        if (!best || likeness(runs->pdata[i], run) >= likeness(best, run)) best = runs->pdata[i];
    if (!best) fail("there is no earlier run to compare with; name one with --base=DIR");
    return best;
}

static const struct run *open_base(struct traces *base, const struct options *options,
                                   const struct traces *traces, const struct run *run) {
    bool is_named = options->base || options->base_run;
    base->directories = g_strdupv(options->base ? options->base : traces->directories);
    base->run_id = g_strdup(is_named ? options->base_run : run_before(traces->runs, run)->id);
    struct run *earlier = traces_open(base);
    if (run->metric) run_use_metric(earlier, run->metric);
    const char *source = def_value(run->def, "source", "unknown");
    const char *base_source = def_value(earlier->def, "source", "unknown");
    if (strcmp(source, base_source) != 0)
        fail("the runs cannot be compared: one sampled %s, and the base %s", source, base_source);
    return earlier;
}

static void write_view(FILE *out, const struct report *report, const struct format *format,
                       const struct options *options) {
    struct screen screen = screen_of(out);
    screen.full_names = options->full_names;
    if (options->top) screen.height = 0;
    if (format->write_report)
        format->write_report(out, report);
    else
        write_text(out, report, &screen);
}

/* The GPU's work, to show in place of the CPU's samples. */
static const struct profile *weigh_by_gpu(struct gpu_stacks *stacks, struct gpu_profile *gpu,
                                          enum gpu_metric metric, const struct format *format) {
    if (metric == GPU_SAMPLES && !gpu->samples && selects_times(gpu->cpu->selection))
        fail("no sampled kernel ran in the selected time");
    if (metric == GPU_SAMPLES && !gpu->samples)
        fail("this run has no GPU samples; use --metric=gpu-time, or record with -cupti_pc");
    if (format->write_profile)
        gpu_stacks_init(stacks, gpu, metric, GPU_WITH_REASONS);
    else
        gpu_stacks_init(stacks, gpu, metric == GPU_TIME ? GPU_TIME_BY_SAMPLE : metric,
                        GPU_AS_FUNCTIONS);
    if (stacks->is_estimate)
        say("Where a kernel has several launch paths, its samples are shared by kernel time: an "
            "estimate.");
    return &stacks->profile;
}

int main(int argc, char **argv) {
    struct options options = {0};
    struct traces traces = {0}, base_traces = {0};
    parse(&options, &traces, argc, argv);
    const struct format *format = choose_format(&options);
    const struct view *view = choose_view(&options, format);
    struct query query = make_query(&options, view, format);
    bool is_gpu_view = view->make == view_gpu || view->make == view_gpu_metrics;
    enum gpu_metric gpu_metric;
    query.is_of_gpu = options.metric && gpu_metric_named(options.metric, &gpu_metric);
    if (query.is_of_gpu && (format->write_profile == write_chrome || is_gpu_view))
        command_refuse("--metric=%s goes with neither --format=chrome nor --view=%s",
                       options.metric, is_gpu_view ? view->name : "gpu");
    bool is_html = format->write_profile == write_html;
    if (query.is_of_gpu && is_html)
        command_refuse("--format=html holds the GPU's work too, and takes no --metric=%s",
                       options.metric);
    if (query.is_of_gpu && options.filters.activities)
        command_refuse("--metric=%s takes no --activity, which is a thread's", options.metric);
    if (options.metric && view->make == view_openacc)
        command_refuse("--view=openacc takes no --metric");
    check_filters(&options.filters, view);
    struct selection selection =
        filters_select(&options.filters, format->write_profile && !is_html ? 0 : HIDDEN_FROM_VIEWS);
    selection.is_beyond_cpu = is_gpu_view || query.is_of_gpu || view->make == view_openacc;

    struct run *counted_run = NULL;
    struct run *run =
        view->takes & TAKES_BASE ? traces_open(&traces) : traces_open_pair(&traces, &counted_run);
    if (options.metric && !query.is_of_gpu) run_use_metric(run, options.metric);
    if (selects_times(&selection) && run_weighs_timers(run) && run->modules.timer_groups->len &&
        view->make != view_openacc && !is_gpu_view && !query.is_of_gpu)
        fail("--time cannot cut the totals of timers, and this run has no samples of %s",
             run_metric(run));
    const struct run *base_run =
        view->takes & TAKES_BASE ? open_base(&base_traces, &options, &traces, run) : NULL;
    struct output output;
    output_open(&output, options.path);
    if ((format->write_profile == write_pprof || is_html) && isatty(fileno(output.file)))
        command_refuse("--format=%s is not for a terminal; name a file with -o", format->name);
    struct profile *profile = profile_read_part(run, MAX(format->detail, view->detail), &selection);
    struct profile *base = base_run ? profile_read_part(base_run, view->detail, &selection) : NULL;
    bool shows_gpu = is_gpu_view || (view->make == view_overview && !format->write_profile &&
                                     selection_keeps_gpu(&selection));
    struct gpu_profile *gpu = NULL;
    if (query.is_of_gpu || view->make == view_gpu)
        gpu = gpu_profile_require(profile);
    else if (shows_gpu)
        gpu = gpu_profile_read(profile, false);
    struct profile *counted_cpu = counted_run && shows_gpu
                                      ? profile_read_part(counted_run, PROFILE_TOTALS, &selection)
                                      : NULL;
    struct gpu_profile *counted = counted_cpu ? gpu_profile_read(counted_cpu, false) : gpu;
    if (view->make == view_gpu_metrics && !gpu_has_counters(counted)) {
        say_losses(counted_cpu ? counted_cpu : profile);
        fail("no kernel's counters were measured here; record some with: tau_exec -gpu_metrics=ipc "
             "PROGRAM");
    }
    if (is_gpu_view)
        say_unmatched(&selection, (view->make == view_gpu ? gpu : counted)->activity_names.strings,
                      "kernel, copy or memset");
    struct gpu_profile *base_gpu = base && query.is_of_gpu ? gpu_profile_require(base) : NULL;
    struct gpu_stacks stacks = {0}, base_stacks = {0};
    const struct profile *shown =
        query.is_of_gpu ? weigh_by_gpu(&stacks, gpu, gpu_metric, format) : profile;
    bool has_no_facts = format->write_profile || format->write_report == write_csv;
    if (has_no_facts || query.is_of_gpu) say_losses(profile);
    if (has_no_facts) say_gpu_losses(gpu);
    if (format->write_profile) {
        format->write_profile(output.file, shown);
    } else {
        struct report report;
        query.base = base_gpu ? weigh_by_gpu(&base_stacks, base_gpu, gpu_metric, format) : base;
        query.base_gpu = base_gpu;
        query.gpu = gpu;
        struct acc_profile *acc =
            view->make == view_openacc ? acc_profile_read(profile, false) : NULL;
        query.acc = acc;
        query.counted = counted;
        bool is_nvprofs = view->make == view_gpu_metrics && format->write_report == write_csv;
        report_make(&report, view->name, is_nvprofs ? view_nvprof_tables : view->make, shown,
                    query);
        write_view(output.file, &report, format, &options);
        report_clear(&report);
        acc_profile_free(acc);
    }
    output_close(&output);

    gpu_stacks_clear(&stacks);
    gpu_profile_free(gpu);
    if (counted_cpu) {
        gpu_profile_free(counted);
        profile_free(counted_cpu);
    }
    if (base) {
        gpu_stacks_clear(&base_stacks);
        gpu_profile_free(base_gpu);
        profile_free(base);
        traces_close(&base_traces);
    }
    profile_free(profile);
    selection_clear(&selection);
    traces_close(&traces);
    options_clear(&options);
    return command_finish();
}
