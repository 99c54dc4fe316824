/* Starts a program with the runtime preloaded. It becomes that program, so the exit status and
 * signals need no passing on. */
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config.h"
#include "runtime/probes/metrics.h"
#include "runtime/process/environment.h"
#include "runtime/settings/message.h"
#include "runtime/sources/events.h"
#include "runtime/system/system.h"
#include "tools/gpu_metrics_list.h"
#include "tools/target.h"

enum { EXIT_USAGE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };
enum { HELP_INDENT = 6, HELP_WIDTH = 80 };

static struct settings settings;
static struct launch launch;
static bool only_show, has_flag[SETTING_COUNT];

static void start_messages(void) {
    launch_identify(&launch, environ, settings.given[SETTING_DIRECTORY]);
    messages_start("tau_exec", &launch);
}

/* Ranks all make the same mistake, and one of them says so. */
#define COMPLAIN(...) (start_messages(), (launch.has_rank ? say_once : say)(__VA_ARGS__))
#define REFUSE(...) (COMPLAIN(__VA_ARGS__), exit(EXIT_USAGE))

static void print_wrapped(const char *text) {
    for (int length = 0; *text; text += length + (text[length] == ' ')) {
        length = (int)strnlen(text, HELP_WIDTH - HELP_INDENT);
        while (text[length] && text[length] != ' ') length--;
        printf("%*s%.*s\n", HELP_INDENT, "", length, text);
    }
}

static void print_help(void) {
    puts("Usage: tau_exec -ebs [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
         "Runs a dynamically linked program, unchanged, and samples its threads.\n"
         "Under MPI: mpirun -n 4 tau_exec -ebs ./app. Then: ebs_report DIR.\n\n"
         "Options, and the environment variables that they set:");
    for (const struct setting_definition *setting = setting_definitions;
         setting < setting_definitions + SETTING_COUNT; setting++) {
        const char *value = setting->placeholder;
        printf("  ");
        if (setting->flag) printf("%s%s%s, ", setting->flag, value ? "=" : "", value ? value : "");
        printf("%s=%s\n", setting->variable, value ? value : "1");
        print_wrapped(setting->help);
    }
    puts("  -ebs_list\n      List the sources that work here, and why the others do not.\n"
         "  -gpu_metrics_list\n      List the names that -gpu_metrics takes.\n"
         "  -T TAGS\n      Accepted and ignored: one library serves all programs.\n"
         "  -s\n      Print the settings and the command, and do not run it.\n"
         "  --help, --version\n\n"
         "Any -ebs_, -cupti, -gpu_ or -openacc option implies -ebs, and any\n"
         "-cupti_pc_ option -cupti_pc.");
}

static void print_source(const char *name, const char *problem, void *wanted) {
    if (!problem == *(bool *)wanted) printf(problem ? "  %-24s %s\n" : "  %s\n", name, problem);
}

static void list_sources(void) {
    puts("Sources that work here:\n  itimer\n  cputime");
    events_survey(print_source, &(bool){true});
    const char *problem = papi_load();
    if (!problem) puts("  PAPI's native events, which papi_native_avail lists");
    puts("Sources that do not:");
    events_survey(print_source, &(bool){false});
    if (problem) print_source("other PAPI events", problem, &(bool){false});
}

static void find_runtime(char library[PATH_MAX]) {
    char self[PATH_MAX] = "";
    TEXT_BUFFER(path, PATH_MAX);
    if (realpath("/proc/self/exe", self)) text_add(&path, "%s/" LIBRARY_FROM_BINDIR, dirname(self));
    if (!realpath(path.bytes, library))
        REFUSE("cannot find the runtime, %s: %s", path.bytes, strerror(errno));
}

static void list_metrics(void) {
    char library[PATH_MAX];
    find_runtime(library);
    gpu_metrics_list(dirname(library));
}

static void set_variable(const char *name, const char *value) {
    setenv(name, value, 1);
    if (only_show) printf("%s=%s\n", name, value);
}

static void prepend_to_list(const char *name, const char *item) {
    const char *list = getenv(name);
    char *longer = NULL;
    if (list && strstr(list, item)) return;
    if (asprintf(&longer, "%s%s%s", item, list && *list ? ":" : "", list ? list : "") < 0) abort();
    set_variable(name, longer);
    free(longer);
}

/* As with nvprof's, a list of the GPU's that is given again grows. */
static void set_from_flag(int id, const char *value) {
    const char *variable = setting_definitions[id].variable;
    bool grows = has_flag[id] && (id == SETTING_GPU_METRICS || id == SETTING_GPU_KERNELS);
    char *whole = NULL;
    if (asprintf(&whole, "%s%s%s", grows ? getenv(variable) : "", grows ? "," : "", value) < 0)
        abort();
    setenv(variable, whole, 1);
    free(whole);
    has_flag[id] = true;
}

static bool apply_setting_flag(const char *argument) {
    for (int id = 0; id < SETTING_COUNT; id++) {
        const struct setting_definition *setting = &setting_definitions[id];
        const char *rest = setting->flag ? after_prefix(argument, setting->flag) : NULL;
        if (!rest || (*rest && *rest != '=')) continue;
        if ((*rest && !rest[1]) || (!*rest && setting->placeholder))
            REFUSE("%s needs a value: %s=%s. %s", setting->flag, setting->flag,
                   setting->placeholder ? setting->placeholder : "1", setting->help);
        set_from_flag(id, *rest ? rest + 1 : "1");
        if (after_prefix(argument, "-ebs_") || after_prefix(argument, "-cupti") ||
            after_prefix(argument, "-gpu_") || id == SETTING_OPENACC)
            setenv(setting_definitions[SETTING_SAMPLING].variable, "1", 1);
        if (after_prefix(argument, "-cupti_pc_"))
            setenv(setting_definitions[SETTING_CUPTI_PC].variable, "1", 1);
        return true;
    }
    return false;
}

static bool is_option(const char *argument, const char *name) {
    return !strcmp(argument + (argument[1] == '-'), name);
}

/* Returns the command. */
static char **read_options(char **arguments) {
    for (; *arguments && **arguments == '-'; arguments++) {
        const char *argument = *arguments;
        if (!strcmp(argument, "--")) return arguments + 1;
        if (is_option(argument, "-help") || is_option(argument, "-h")) print_help(), exit(0);
        if (is_option(argument, "-version")) puts("tau_exec (ebs) " PACKAGE_VERSION), exit(0);
        if (is_option(argument, "-ebs_list")) list_sources(), exit(0);
        if (is_option(argument, "-gpu_metrics_list")) list_metrics(), exit(0);
        if (!strcmp(argument, "-s")) {
            only_show = true;
        } else if (!strcmp(argument, "-T")) {
            if (!*++arguments) REFUSE("-T needs a list of tags, such as -T serial");
        } else if (!apply_setting_flag(argument)) {
            REFUSE("%s is not an option of this tau_exec, which only samples; see tau_exec --help",
                   argument);
        }
    }
    return arguments;
}

struct trial {
    const char *program;
    struct text problem;
    bool passed;
};

static void try_settings(void *argument) {
    struct trial *trial = argument;
    struct text *problem = &trial->problem;
    struct event_choice choice;
    trial->passed =
        config_file_read(&settings.file, getenv(CONFIG_VARIABLE), trial->program, problem) &&
        settings_read(&settings, environ, problem) &&
        (!settings.sampling ||
         ((settings.source != SOURCE_COUNTER || event_choose(&settings, &choice, problem)) &&
          metrics_choose(&settings, problem)));
}

static void check_settings(const char *program) {
    static char problem[MAX_MESSAGE];
    struct trial trial = {program, text_in(problem, sizeof problem), false};
    /* PAPI needs more stack than the program's limit may allow. */
    if (!run_on_spare_stack(try_settings, &trial)) try_settings(&trial);
    if (!trial.passed) REFUSE("%s", problem);
    if ((has_flag[SETTING_GPU_KERNELS] || has_flag[SETTING_GPU_LAUNCHES]) &&
        !*settings.given[SETTING_GPU_METRICS])
        REFUSE("-gpu_kernels and -gpu_launches choose where GPU counters are measured, so they "
               "need -gpu_metrics=NAME,...");
}

static void preload_runtime(void) {
    char library[PATH_MAX];
    find_runtime(library);
    if (strchr(library, ':'))
        REFUSE("the loader cannot preload %s: install ebs in a path without a colon", library);
    /* The loader splits LD_PRELOAD at blanks too, but not its search path. */
    bool has_blank = strchr(library, ' ');
    prepend_to_list("LD_PRELOAD", has_blank ? strrchr(library, '/') + 1 : library);
    if (has_blank) prepend_to_list("LD_LIBRARY_PATH", dirname(library));
    /* AddressSanitizer would refuse to run behind us. */
    prepend_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* The runtime would have to move the environment, which Go and some others read on the initial
 * stack. */
static void export_run(void) {
    static char variable[LAUNCH_TEXT_SIZE];
    struct text text = text_in(variable, sizeof variable);
    launch_identify(&launch, environ, settings.given[SETTING_DIRECTORY]);
    launch_export(&launch, environ, &text);
    putenv(variable);
    setenv(NVTX_VARIABLE, NVTX_LIBRARY, 0);
}

static bool is_given(int id) {
    return *settings.given[id] || getenv(setting_definitions[id].variable);
}

static void show(char **command) {
    for (int id = 0; id < SETTING_COUNT; id++)
        if (*settings.given[id])
            printf("%s=%s\n", setting_definitions[id].variable, settings.given[id]);
    for (; *command; command++) printf("%s%c", *command, command[1] ? ' ' : '\n');
}

int main(int argc, char **argv) {
    char **command = read_options(argv + (argc > 0));
    if (!*command) REFUSE("no program was given; see tau_exec --help");
    const char *program = target_find(*command);
    check_settings(program);
    if (settings.sampling) {
        preload_runtime();
        export_run();
        const char *obstacle = program ? target_obstacle(program) : NULL;
        if (obstacle) COMPLAIN("%s will run, but cannot be sampled: %s", *command, obstacle);
    } else if (program && !is_given(SETTING_SAMPLING)) {
        COMPLAIN("nothing is sampled without -ebs or TAU_SAMPLING=1");
    }
    if (only_show) {
        show(command);
        return 0;
    }
    execvp(*command, command);
    int error = errno;
    COMPLAIN("cannot run %s: %s", *command, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
