#include "runtime/process/process.h"

#include <elf.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/gpu/host.h"
#include "runtime/openacc/openacc.h"
#include "runtime/probes/meters.h"
#include "runtime/probes/phase.h"
#include "runtime/probes/timers.h"
#include "runtime/process/environment.h"
#include "runtime/process/modules.h"
#include "runtime/process/perf_map.h"
#include "runtime/process/signals.h"
#include "runtime/process/threads.h"
#include "runtime/settings/message.h"
#include "runtime/settings/spelling.h"
#include "runtime/system/library.h"
#include "runtime/trace/process_files.h"
#include "runtime/unwind/rule.h"
#include "runtime/wrappers/dynamic.h"
#include "runtime/wrappers/wrap.h"

int __cxa_atexit(void (*function)(void *), void *argument, void *library);
int __cxa_at_quick_exit(void (*function)(void *), void *library);

/* From combine.ld. */
extern const char ebs_text_start[] __attribute__((visibility("hidden")));
extern const char ebs_text_end[] __attribute__((visibility("hidden")));

struct process process;

static char metrics_problem[MAX_MESSAGE];
static uint64_t start_ns;
static bool has_joined_run;
static _Atomic bool may_start_for_probes;

bool process_is_sampled(void) { return process.pid && process.pid == SYS(getpid); }

static void warn(void *message) {
    say_once("%s", (const char *)message);
    process_files_note(message);
}

void process_warn(const char *message) {
    run_on_runtime_stack(current_thread, warn, (void *)message);
}

static void warn_of_loss(void *message) {
    say_once("%s", (const char *)message);
    process_files_note_loss(message);
    process.has_warned_of_loss = true;
}

void process_warn_of_loss(const char *message) {
    run_on_runtime_stack(current_thread, warn_of_loss, (void *)message);
}

static void decline(void *message) {
    launch_identify(&process.launch, environ, "");
    messages_start("ebs", &process.launch);
    say_once("%s", (const char *)message);
}

void process_decline(const char *message) {
    int saved_errno = errno;
    run_on_spare_stack(decline, (void *)message);
    errno = saved_errno;
}

static void create_files(void *unused) {
    (void)unused;
    bool created =
        process_files_create(&process.launch, &process.settings, program_invocation_name);
    perf_map_start();
    if (created) definitions_write_all();
    process.pid = created ? SYS(getpid) : 0;
}

static void after_fork_in_child(void) {
    if (!process.pid) return;
    int saved_errno = errno;
    uint64_t mask = block_all_signals();
    if (current_thread) current_thread->recording = current_thread->attached = false;
    modules_after_fork();
    write_back_after_fork();
    counter_after_fork();
    meters_after_fork();
    run_on_runtime_stack(current_thread, create_files, NULL);
    restore_signals(mask);
    if (process.pid)
        threads_start();
    else
        current_thread = NULL;
    if (!current_thread) own_timers = NULL;
    errno = saved_errno;
}

static void on_exit_called(void *unused) {
    (void)unused;
    if (process_is_sampled()) threads_suspend(EBS_END_EXIT);
}

static const struct source *choose_source(struct text *problem) {
    const struct source *source =
        process.settings.source == SOURCE_COUNTER ? &counter_source : &clock_source;
    return source->prepare(&process.settings, problem) ? source : NULL;
}

static void join_run(void) {
    has_joined_run = true;
    system_page_size = getauxval(AT_PAGESZ);
    void *libc = library_open(LIBC_SO);
    if (libc) system_clock_gettime = library_symbol(libc, "clock_gettime");
    launch_identify(&process.launch, environ, process.settings.given[SETTING_DIRECTORY]);
    messages_start("ebs", &process.launch);
    environment_export_run();
    TEXT_BUFFER(hint, 256);
    if (settings_find_misspelt(&process.settings, environ, &hint)) say_once("%s", hint.bytes);
}

/* All but the threads. Returns false if there is nowhere to write. */
static bool start_recording(const struct source *source) {
    const struct settings *settings = &process.settings;
    create_files(NULL);
    if (!process.pid) return false;
    if (settings->verbose)
        say("sampling process %lu of run %s by %s, period %lu, into %s", process.pid,
            process.launch.run, settings->source_name, settings->period, process.launch.directory);
    if (*metrics_problem) process_warn(metrics_problem);
    cpu_timers_prepare();
    phase_start(settings, start_ns);
    process.source = source;
    signals_install();
    pthread_atfork(environment_update, NULL, after_fork_in_child);
    return true;
}

static void prepare_sampling(void *is_ready) {
    struct settings *settings = &process.settings;
    TEXT_BUFFER(problem, MAX_MESSAGE);
    bool valid = config_file_read(&settings->file, environment_value(environ, CONFIG_VARIABLE),
                                  (const char *)getauxval(AT_EXECFN), &problem) &&
                 settings_read(settings, environ, &problem);
    start_ns = clock_ns(CLOCK_MONOTONIC);
    /* Belonging to no library, and registered first, they run after every destructor. */
    __cxa_atexit(on_exit_called, NULL, NULL);
    __cxa_at_quick_exit(on_exit_called, NULL);
    struct text lost_metrics = text_in(metrics_problem, sizeof metrics_problem);
    if (!metrics_choose(settings, &lost_metrics)) text_add(&lost_metrics, ". It is left out");
    may_start_for_probes = true;
    if (valid && !settings->sampling) return;

    join_run();
    if (valid && !settings_choose_rank(settings, process.launch.rank)) return;
    const struct source *source = valid ? choose_source(&problem) : NULL;
    if (!source) {
        say_once("%s. The program runs without sampling", problem.bytes);
        return;
    }
    may_start_for_probes = false;
    if (!start_recording(source)) return;
    if (libc_comes_first && libc_comes_first())
        process_warn_of_loss(
            "only threads that call timers are sampled beside the first, and waits have "
            "no stacks: libebs was loaded by another library. Run the program with "
            "tau_exec -ebs, or link it with libebs itself");
    environment_offer_nvtx();
    if (settings->gpu.traces) gpu_start();
    if (settings->openacc && openacc_start) openacc_start();
    if (settings->openacc && !openacc_start)
        process_warn("OpenACC is not recorded: that needs the shared library, libebs.so");
    *(bool *)is_ready = true;
}

static void prepare_without_samples(void *unused) {
    (void)unused;
    struct settings *settings = &process.settings;
    TEXT_BUFFER(problem, MAX_MESSAGE);
    bool has_told = has_joined_run, valid = settings_read_for_probes(settings, environ, &problem);
    if (!has_joined_run) join_run();
    if (!valid && !has_told) say_once("%s. Timers are not recorded", problem.bytes);
    settings->source = SOURCE_NONE;
    settings->source_name = "none";
    settings->period = 0;
    metrics.at_samples = false;
    if (valid) start_recording(&no_source);
}

void process_start_for_probes(void) {
    enum { ATTEMPTS = 10000 };
    static atomic_flag is_taken;
    process_start();
    if (may_start_for_probes && !atomic_flag_test_and_set(&is_taken)) {
        run_on_spare_stack(prepare_without_samples, NULL);
        if (process.source) threads_start();
        may_start_for_probes = false;
    }
    /* Not for ever: in a forked child, the thread that was at it is gone. */
    for (int i = 0; may_start_for_probes && i < ATTEMPTS; i++) pause_ns(NS_PER_MS);
}

__attribute__((constructor(101))) void process_start(void) {
    static atomic_flag started;
    if (atomic_flag_test_and_set(&started)) return;
    if (openacc_host_is_static && openacc_host_is_static()) return;
    int saved_errno = errno;
    rules_hide((struct byte_range){(uintptr_t)ebs_text_start, (uintptr_t)ebs_text_end});
    bool is_ready = false;
    /* Whoever runs a setuid program must not choose where it writes. */
    if (!getauxval(AT_SECURE)) run_on_runtime_stack(NULL, prepare_sampling, &is_ready);
    if (is_ready) threads_start();
    errno = saved_errno;
}

/* Naming this to the linker pulls the runtime out of libebs.a, and tau_exec looks for it. */
EXPORT const struct {
    Elf64_Nhdr header;
    char name[4];
} ebs_runtime __attribute__((section(".note.ebs"), aligned(4))) = {{sizeof "ebs", 0, 0}, "ebs"};
