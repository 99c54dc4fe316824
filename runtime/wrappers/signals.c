/* Calls that could take the sampling signal from us, or show it to the program. */
#include "runtime/process/signals.h"

#include <errno.h>

#include "runtime/process/process.h"
#include "runtime/sources/ledger.h"
#include "runtime/wrappers/wrap.h"

WRAPPER(int, sigaction, int number, const struct sigaction *action, struct sigaction *previous) {
    if (papi_requests && action) return 0;
    return process.source ? signals_sigaction(REAL(sigaction), number, action, previous)
                          : REAL(sigaction)(number, action, previous);
}

static sighandler_t set_our_handler(sighandler_t handler, int flags) {
    struct sigaction previous = {0};
    wrap_sigaction(SAMPLING_SIGNAL, &(struct sigaction){.sa_handler = handler, .sa_flags = flags},
                   &previous);
    return previous.sa_handler;
}

#define SETS_HANDLER(name, flags)                                                                  \
    WRAPPER(sighandler_t, name, int number, sighandler_t handler) {                                \
        return process.source && number == SAMPLING_SIGNAL && handler != SIG_ERR &&                \
                       handler != SIG_HOLD                                                         \
                   ? set_our_handler(handler, flags)                                               \
                   : REAL(name)(number, handler);                                                  \
    }

SETS_HANDLER(signal, SA_RESTART)
SETS_HANDLER(bsd_signal, SA_RESTART)
SETS_HANDLER(sysv_signal, SA_RESETHAND | SA_NODEFER)
SETS_HANDLER(__sysv_signal, SA_RESETHAND | SA_NODEFER)
SETS_HANDLER(sigset, 0)

WRAPPER(int, sigignore, int number) {
    if (!process.source || number != SAMPLING_SIGNAL) return REAL(sigignore)(number);
    set_our_handler(SIG_IGN, 0);
    return 0;
}

#define SETS_MASK(name)                                                                            \
    WRAPPER(int, name, int how, const sigset_t *set, sigset_t *previous) {                         \
        return current_thread ? signals_sigmask(REAL(name), how, set, previous)                    \
                              : REAL(name)(how, set, previous);                                    \
    }

SETS_MASK(sigprocmask)
SETS_MASK(pthread_sigmask)

WRAPPER(int, sigaltstack, const stack_t *stack, stack_t *previous) {
    return (int)with_errno(signals_sigaltstack(stack, previous));
}

/* Ours can be pending only if the program has blocked it behind our back. */
WRAPPER(int, sigtimedwait, const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
    if (!process.source) return REAL(sigtimedwait)(set, info, timeout);
    struct thread *thread = waiting_thread();
    struct wait outer;
    begin_wait(thread, REAL(sigtimedwait), &outer);
    siginfo_t own_info;
    if (!info) info = &own_info;
    int result = 0;
    do result = REAL(sigtimedwait)(set, info, timeout);
    while (result > 0 && signal_is_ours(info));
    end_wait(&outer);
    return result;
}

WRAPPER(int, sigwaitinfo, const sigset_t *set, siginfo_t *info) {
    return process.source ? wrap_sigtimedwait(set, info, NULL) : REAL(sigwaitinfo)(set, info);
}

WRAPPER(int, sigwait, const sigset_t *set, int *number) {
    if (!process.source) return REAL(sigwait)(set, number);
    int result = 0;
    do result = wrap_sigtimedwait(set, NULL, NULL);
    while (result < 0 && errno == EINTR);
    if (result < 0) return errno;
    *number = result;
    return 0;
}
