/* Calls that end, replace or reshape the process. */
#include <features.h>
#include <linux/prctl.h>
#include <stdarg.h>
#include <unistd.h>

#include "runtime/process/modules.h"
#include "runtime/process/process.h"
#include "runtime/process/threads.h"
#include "runtime/wrappers/waits.h"

#define EXITS(name)                                                                                \
    WRAPPER(void, name, int status) {                                                              \
        if (process_is_sampled()) threads_suspend(EBS_END_EXIT);                                   \
        REAL(name)(status);                                                                        \
    }

EXITS(_exit)
EXITS(_Exit)

static long replace_image(ANY_PARAMETERS, any_function *exec) {
    if (!process_is_sampled()) return exec(ANY_ARGUMENTS);
    threads_suspend(EBS_END_EXEC);
    long result = exec(ANY_ARGUMENTS);
    threads_resume();
    return result;
}

#define EXECS(name)                                                                                \
    WRAPPER(long, name, ANY_PARAMETERS) { return replace_image(ANY_ARGUMENTS, REAL(name)); }

EXECS(execve)
EXECS(execv)
EXECS(execvp)
EXECS(execvpe)
EXECS(fexecve)
#if __GLIBC_PREREQ(2, 34)
EXECS(execveat)
#endif

static int exec_list(any_function *exec, const char *file, const char *first, va_list rest,
                     bool has_environment) {
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(counting, const char *)) count++;
    va_end(counting);
    const char *arguments[count + 1];
    arguments[0] = first;
    for (size_t i = 1; i <= count; i++) arguments[i] = va_arg(rest, const char *);
    char **environment = has_environment ? va_arg(rest, char **) : environ;
    return (int)exec((long)file, (long)arguments, (long)environment, 0, 0, 0);
}

#define EXECS_LIST(name, vector_form, has_environment)                                             \
    WRAPPER(int, name, const char *file, const char *first, ...) {                                 \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(wrap_##vector_form, file, first, rest, has_environment);            \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

EXECS_LIST(execl, execve, false)
EXECS_LIST(execle, execve, true)
EXECS_LIST(execlp, execvpe, false)

/* Its parent exits within libc, past our wrappers. */
WRAPPER(int, daemon, int keeps_directory, int keeps_descriptors) {
    long pid = process_is_sampled() ? process.pid : 0;
    if (pid) threads_suspend(EBS_END_EXIT);
    int result = REAL(daemon)(keeps_directory, keeps_descriptors);
    if (pid == SYS(getpid)) threads_resume();
    return result;
}

/* A program that stops its own counters in this way stops our events too. */
WRAPPER(long, prctl, ANY_PARAMETERS) {
    long result = REAL(prctl)(ANY_ARGUMENTS);
    if ((int)a == PR_TASK_PERF_EVENTS_DISABLE && process_is_sampled()) threads_restart_source();
    return result;
}

/* Some namespaces are only for a process with one thread. */
#define NEEDS_ONE_THREAD(name)                                                                     \
    WRAPPER(long, name, ANY_PARAMETERS) {                                                          \
        bool is_sampled = process_is_sampled();                                                    \
        if (is_sampled) write_back_pause();                                                        \
        long result = REAL(name)(ANY_ARGUMENTS);                                                   \
        if (is_sampled) write_back_resume();                                                       \
        return result;                                                                             \
    }

NEEDS_ONE_THREAD(unshare)
NEEDS_ONE_THREAD(setns)

#ifndef EBS_STATIC

_Atomic unsigned dlclose_calls;

static void check_modules(void *unused) {
    (void)unused;
    modules_check();
}

/* There is none for dlopen, which looks at its caller to find $ORIGIN and the run path. */
WRAPPER(int, dlclose, void *library) {
    unloads_under_way++;
    int result = REAL(dlclose)(library);
    if (process_is_sampled()) run_on_runtime_stack(current_thread, check_modules, NULL);
    dlclose_calls++;
    unloads_under_way--;
    return result;
}

#endif
