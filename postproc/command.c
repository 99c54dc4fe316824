#include "postproc/command.h"

#include "config.h"
#include "postproc/support/messages.h"
#include "postproc/support/parallel.h"
#include "postproc/symbols/pack.h"
#include "postproc/team/team.h"
#include "postproc/write/listings.h"
#include "runtime/settings/config_file.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>

enum { MAX_JOBS = 1024 };

void command_refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    say("%s (see %s --help)", message, g_get_prgname());
    _exit(2);
}

int command_finish(void) {
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write to standard output: %s", g_strerror(errno));
    return EXIT_SUCCESS;
}

/* GLib would abort, and dump core, when an allocation fails. */
static void on_glib_error(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                          const char *message, void *data G_GNUC_UNUSED) {
    fail("out of memory: %s", message);
}

static void print_verbatim(const char *text) { fputs(text, stdout); }

/* GLib takes "-j 4" but not "-j4", so spell that as "--jobs=4". */
static void spell_out(char **argv, const GOptionEntry *options) {
    for (char **word = argv + 1; *word && strcmp(*word, "--") != 0; word++) {
        if ((*word)[0] != '-' || strlen(*word) <= 2) continue;
        for (const GOptionEntry *option = options; option && option->long_name; option++) {
            if (option->short_name != (*word)[1] || option->arg == G_OPTION_ARG_NONE) continue;
            g_autofree char *spelt = g_strconcat("--", option->long_name, "=", *word + 2, NULL);
            *word = (char *)g_intern_string(spelt);
        }
    }
}

static void parse(int *argc, char ***argv, const char *arguments, const char *summary,
                  const GOptionEntry *options, const GOptionEntry *shared) {
    setlocale(LC_CTYPE, "");  /* numbers keep their decimal point */
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and that is reported */
    g_set_print_handler(print_verbatim);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);

    gboolean version = FALSE;
    const GOptionEntry common[] = {
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL}, {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(arguments);
    g_option_context_set_summary(context, summary);
    if (options) g_option_context_add_main_entries(context, options, NULL);
    if (shared) g_option_context_add_main_entries(context, shared, NULL);
    g_option_context_add_main_entries(context, common, NULL);
    spell_out(*argv, options);
    spell_out(*argv, shared);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, argc, argv, &error)) command_refuse("%s", error->message);
    if (version) {
        printf("%s (%s) %s\n", g_get_prgname(), PACKAGE_NAME, PACKAGE_VERSION);
        exit(command_finish());
    }
    /* GLib leaves "--" in place if an argument after it starts with a dash. */
    for (int i = 1; i < *argc; i++) {
        if (strcmp((*argv)[i], "--") != 0) continue;
        memmove(&(*argv)[i], &(*argv)[i + 1], ((*argc)-- - i) * sizeof **argv);
        break;
    }
}

void command_parse(int *argc, char ***argv, const char *arguments, const char *summary,
                   const GOptionEntry *options) {
    parse(argc, argv, arguments, summary, options, NULL);
}

/* Where a program that starts here would record. */
static const char *default_directory(void) {
    static struct config_file file;
    const char *directory = g_getenv("PROFILEDIR");
    if (directory && *directory) return directory;
    TEXT_BUFFER(problem, 2 * PATH_MAX);
    if (!config_file_read(&file, g_getenv(CONFIG_VARIABLE), NULL, &problem))
        say("%s", problem.bytes);
    directory = g_environ_getenv(file.entries, "PROFILEDIR");
    return directory && *directory ? directory : ".";
}

void traces_parse(struct traces *traces, int argc, char **argv, const char *summary,
                  const GOptionEntry *options) {
    int jobs = MIN(worker_count(), MAX_JOBS);
    const GOptionEntry shared[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &traces->output,
         "Write into this directory (default: the first DIR)", "OUT"},
        {"run", 0, 0, G_OPTION_ARG_FILENAME, &traces->run_id, "Use this run, not the newest", "ID"},
        {"list-runs", 0, 0, G_OPTION_ARG_NONE, &traces->list_runs, "List the runs, and stop", NULL},
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &jobs, "Use N threads (default: all cores)", "N"},
        {"no-mpi", 0, 0, G_OPTION_ARG_NONE, &traces->no_mpi,
         "Work alone, even as one of a launcher's tasks", NULL},
        {0}};
    parse(&argc, &argv, "[DIR...]", summary, options, traces->writes_files ? shared : shared + 1);
    if (jobs < 1 || jobs > MAX_JOBS) command_refuse("--jobs must be from 1 to %d", MAX_JOBS);
    set_worker_count(jobs);

    traces->directories =
        g_strdupv(argc > 1 ? argv + 1 : (char *[]){(char *)default_directory(), NULL});
    if (!traces->output) traces->output = g_strdup(traces->directories[0]);
    if (!*traces->output) command_refuse("a directory's name cannot be empty");
}

void traces_find(struct traces *traces) {
    if (!traces->no_mpi) team_join();
    if (traces->list_runs || traces->needs_one_task) team_dissolve();
    packs_use(traces->directories);
    traces->processes = processes_find(traces->directories);
    traces->runs = runs_group(traces->processes);
    if (traces->list_runs) {
        write_runs(stdout, traces->runs);
        exit(command_finish());
    }
}

struct run *traces_open(struct traces *traces) {
    traces_find(traces);
    struct run *run = runs_choose(traces->runs, traces->run_id);
    run_load(run);
    return run;
}

void traces_close(struct traces *traces) {
    g_ptr_array_unref(traces->runs);
    g_ptr_array_unref(traces->processes);
    g_strfreev(traces->directories);
    g_free(traces->output);
    g_free(traces->run_id);
}
