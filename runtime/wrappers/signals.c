/* Calls that could take the sampling signal from us, or show it to the program. */
#include "runtime/process/signals.h"

#include <errno.h>

#include "runtime/process/process.h"
#include "runtime/process/signal_stack.h"
#include "runtime/sources/ledger.h"
#include "runtime/wrappers/wrap.h"

WRAPPER(int, sigaction, int number, const struct sigaction *action, struct sigaction *previous) {
    if (papi_requests && action) return 0;
    return process.source ? signals_sigaction(REAL(sigaction), number, action, previous)
                          : REAL(sigaction)(number, action, previous);
}

static sighandler_t set_handler(sighandler_t (*real)(int, sighandler_t), int number,
                                sighandler_t handler, int flags) {
    if (!process.source || number < 1 || number >= NSIG) return real(number, handler);
    struct sigaction previous = {0};
    if (number == SAMPLING_SIGNAL && handler != SIG_ERR && handler != SIG_HOLD) {
        wrap_sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags},
                       &previous);
    } else {
        previous.sa_handler = real(number, handler);
        signal_stack_unwrap(&previous, signal_stack_wrap(number, NULL));
    }
    return previous.sa_handler;
}

#define SETS_HANDLER(name, flags)                                                                  \
    WRAPPER(sighandler_t, name, int number, sighandler_t handler) {                                \
        return set_handler(REAL(name), number, handler, flags);                                    \
    }

SETS_HANDLER(signal, SA_RESTART)
SETS_HANDLER(bsd_signal, SA_RESTART)
SETS_HANDLER(sysv_signal, SA_RESETHAND | SA_NODEFER)
SETS_HANDLER(__sysv_signal, SA_RESETHAND | SA_NODEFER)
SETS_HANDLER(sigset, 0)

WRAPPER(int, sigignore, int number) {
    if (!process.source || number != SAMPLING_SIGNAL) return REAL(sigignore)(number);
    return wrap_sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

#define SETS_MASK(name)                                                                            \
    WRAPPER(int, name, int how, const sigset_t *set, sigset_t *previous) {                         \
        return current_thread ? signals_sigmask(REAL(name), how, set, previous)                    \
                              : REAL(name)(how, set, previous);                                    \
    }

SETS_MASK(sigprocmask)
SETS_MASK(pthread_sigmask)

WRAPPER(int, sigaltstack, const stack_t *stack, stack_t *previous) {
    return (int)with_errno(signal_stack_change(stack, previous));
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
