/* syscall(), through which runtimes wait on futexes, programs get round libc, and PAPI opens its
 * events. */
#include <sys/prctl.h>

#include "runtime/process/process.h"
#include "runtime/process/signal_stack.h"
#include "runtime/process/signals.h"
#include "runtime/process/threads.h"
#include "runtime/sources/ledger.h"
#include "runtime/wrappers/wrap.h"

enum { NR_IO_URING_ENTER = 426 }; /* on every architecture; older headers lack it */

typedef long syscall_function(long number, ANY_PARAMETERS);

static int kernel_sigmask(int how, const sigset_t *set, sigset_t *previous) {
    return (int)SYS(rt_sigprocmask, how, set, previous, sizeof(uint64_t));
}

static bool may_wait(long number) {
    switch (number) {
    case __NR_futex:
    case __NR_sched_yield:
    case __NR_nanosleep:
    case __NR_clock_nanosleep:
    case __NR_read:
    case __NR_write:
    case __NR_ppoll:
    case __NR_epoll_pwait:
    case __NR_io_getevents:
        return true;
    default:
        return false;
    }
}

static __attribute__((noinline)) long wait_in(syscall_function *real, long number, ANY_PARAMETERS) {
    struct wait outer;
    begin_wait(current_thread, real, &outer);
    if (number == __NR_sched_yield) mark_wait_as_yield(current_thread);
    long result = real(number, ANY_ARGUMENTS);
    end_wait(&outer);
    return result;
}

/* This call handles CPU timers while it waits, so a tick would end it early. */
static __attribute__((noinline)) long enter_ring(syscall_function *real, ANY_PARAMETERS) {
    uint64_t ours = signal_bit(SAMPLING_SIGNAL), before = 0;
    SYS(rt_sigprocmask, SIG_BLOCK, &ours, &before, sizeof ours);
    long result = waiting_thread() ? wait_in(real, NR_IO_URING_ENTER, ANY_ARGUMENTS)
                                   : real(NR_IO_URING_ENTER, ANY_ARGUMENTS);
    if (!(before & ours)) SYS(rt_sigprocmask, SIG_UNBLOCK, &ours, NULL, sizeof ours);
    return result;
}

WRAPPER(long, syscall, long number, ANY_PARAMETERS) {
    if (papi_requests && number == __NR_perf_event_open)
        return with_errno(papi_open_in_kernel((void *)a, b, c, d, e));
    if (number == __NR_exit_group && process_is_sampled()) threads_suspend(EBS_END_EXIT);
    if (number == __NR_sigaltstack) return with_errno(signal_stack_change((void *)a, (void *)b));
    /* Some libraries pass a wild pointer here to learn whether it can be read. */
    if (number == __NR_rt_sigprocmask && current_thread && d == sizeof(uint64_t) &&
        (!b || word_is_readable(b)) && (unsigned)a <= SIG_SETMASK)
        return with_errno(signals_sigmask(kernel_sigmask, (int)a, (void *)b, (void *)c));
    if (number == NR_IO_URING_ENTER && (unsigned)c &&
        current_thread) /* c: completions to wait for */
        return enter_ring(REAL(syscall), ANY_ARGUMENTS);
    if (number == __NR_prctl && (int)a == PR_TASK_PERF_EVENTS_DISABLE)
        return prctl(PR_TASK_PERF_EVENTS_DISABLE, b, c, d, e); /* which is our wrapper */
    if (may_wait(number) && waiting_thread()) return wait_in(REAL(syscall), number, ANY_ARGUMENTS);
    return REAL(syscall)(number, ANY_ARGUMENTS);
}
