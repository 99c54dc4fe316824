#include "runtime/process/signals.h"

#include <errno.h>

#include "runtime/probes/probes.h"
#include "runtime/process/process.h"
#include "runtime/process/signal_stack.h"
#include "runtime/process/thread.h"
#include "runtime/wrappers/dynamic.h"

/* glibc's name for sigaction(), which neither we nor the sanitizers replace. */
extern sigaction_function __sigaction;

char sampling_timer_tag;

static struct sigaction program_action;
static _Atomic uint64_t handlers_that_block_ours;
static THREAD_LOCAL uint64_t program_mask; /* as last set through us */

static unsigned long *first_word(sigset_t *set) { return &set->__val[0]; }

static bool has_ours(const sigset_t *set) { return set->__val[0] & signal_bit(SAMPLING_SIGNAL); }

/* siglongjmp(), a handler's return and inline system calls all change the mask without us. If the
 * signals that were blocked together with ours no longer are, then neither is ours. */
static bool program_blocks_ours(uint64_t real_mask) {
    enum { LIBC_CANCEL = 32, LIBC_SETXID = 33 };
    uint64_t never_blocked = signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(LIBC_CANCEL) |
                             signal_bit(LIBC_SETXID);
    return (program_mask & ~real_mask & ~never_blocked) == signal_bit(SAMPLING_SIGNAL);
}

static uint64_t read_mask(void) {
    uint64_t mask = 0;
    SYS(rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    return program_blocks_ours(mask) ? mask | signal_bit(SAMPLING_SIGNAL) : mask;
}

bool signal_is_ours(const siginfo_t *info) {
    return info->si_signo == SAMPLING_SIGNAL &&
           (info->si_code == SI_TIMER ? info->si_value.sival_ptr == &sampling_timer_tag
                                      : info->si_code == POLL_IN || info->si_code == POLL_HUP);
}

static bool is_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Does as the kernel would up to the program's handler, which it returns if that is to run. */
static __attribute__((noinline)) handler_function *pass_to_program(siginfo_t *info,
                                                                   ucontext_t *context) {
    if (program_blocks_ours(*first_word(&context->uc_sigmask))) {
        *first_word(&context->uc_sigmask) |= signal_bit(SAMPLING_SIGNAL);
        if (info->si_code == SI_TKILL)
            SYS(tgkill, SYS(getpid), SYS(gettid), SAMPLING_SIGNAL);
        else
            SYS(kill, SYS(getpid), SAMPLING_SIGNAL);
        return NULL;
    }
    struct sigaction action = program_action;
    if (!is_handler(&action)) return NULL;
    if (action.sa_flags & SA_RESETHAND) program_action.sa_handler = SIG_DFL;
    restore_signals(*first_word(&context->uc_sigmask) | *first_word(&action.sa_mask) |
                    (action.sa_flags & SA_NODEFER ? 0 : signal_bit(SAMPLING_SIGNAL)));
    return action.sa_sigaction;
}

static void on_signal(int number, siginfo_t *info, void *context) {
    struct thread *thread = current_thread;
    if (!signal_is_ours(info)) {
        handler_function *handler = pass_to_program(info, context);
        if (handler)
            signal_stack_call(handler, program_action.sa_flags & SA_ONSTACK, number, info, context);
    } else if (thread && thread->attached) {
        probes_on_signal(thread);
        process.source->on_signal(thread, info, context);
        /* A signal for one thread is dropped while another of its number is pending there. Go would
         * wait for ever for one of its own, and does not mind extra ones, so it gets ours too. */
        handler_function *gos = signal_stack_sharer;
        if (gos && program_action.sa_sigaction == gos) gos(number, info, context);
    }
}

static void install_handler(struct sigaction *previous) {
    /* Ours interrupt no system call, so restarting is the program's choice. */
    bool restarts = !is_handler(&program_action) || program_action.sa_flags & SA_RESTART;
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | (restarts ? SA_RESTART : 0)};
    /* libc's cancellation signal too, which sigfillset() leaves out. */
    *first_word(&action.sa_mask) = ~0UL;
    __sigaction(SAMPLING_SIGNAL, &action, previous);
    /* The flags first: the look-up takes the loader's lock, which other programs need not meet. */
    enum { GOS_FLAGS = SA_SIGINFO | SA_ONSTACK | SA_RESTART };
    if ((program_action.sa_flags & GOS_FLAGS) == GOS_FLAGS && is_beside_go &&
        is_beside_go(program_action.sa_sigaction))
        signal_stack_sharer = program_action.sa_sigaction; /* it has but one */
}

void signals_install(void) {
    install_handler(&program_action);
    /* Libraries' constructors have run before ours. */
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (number == SAMPLING_SIGNAL || __sigaction(number, NULL, &action) != 0 ||
            !(action.sa_flags & SA_ONSTACK))
            continue;
        signal_stack_wrap(number, &action);
        __sigaction(number, &action, NULL);
    }
}

bool signals_program_blocks_ours(void) { return read_mask() & signal_bit(SAMPLING_SIGNAL); }

void signals_unblock(bool program_blocks) {
    uint64_t ours = signal_bit(SAMPLING_SIGNAL);
    program_mask = read_mask() | (program_blocks ? ours : 0);
    SYS(rt_sigprocmask, SIG_UNBLOCK, &ours, NULL, sizeof ours);
}

int signals_sigaction(sigaction_function *real, int number, const struct sigaction *action,
                      struct sigaction *previous) {
    if (number == SAMPLING_SIGNAL) {
        uint64_t mask = block_all_signals();
        struct sigaction was = program_action;
        /* The child of a vfork shares our memory, and is about to exec. */
        bool is_vfork_child = current_thread && current_thread->attached && !process_is_sampled();
        if (action && !is_vfork_child) {
            program_action = *action;
            install_handler(NULL);
        }
        restore_signals(mask);
        if (previous) *previous = was;
        return 0;
    }
    if (number < 1 || number > 64) return real(number, action, previous);

    uint64_t bit = signal_bit(number);
    bool blocked = handlers_that_block_ours & bit, blocks = action && has_ours(&action->sa_mask);
    struct sigaction changed;
    if (action) {
        changed = *action;
        *first_word(&changed.sa_mask) &= ~signal_bit(SAMPLING_SIGNAL);
    }
    struct displaced_handler displaced = signal_stack_wrap(number, action ? &changed : NULL);
    if (real(number, action ? &changed : NULL, previous) != 0) return -1;
    if (previous) signal_stack_unwrap(previous, displaced);
    if (action && blocks != blocked) handlers_that_block_ours ^= bit;
    if (previous && blocked) *first_word(&previous->sa_mask) |= signal_bit(SAMPLING_SIGNAL);
    return 0;
}

int signals_sigmask(sigmask_function *real, int how, const sigset_t *set, sigset_t *previous) {
    uint64_t ours = signal_bit(SAMPLING_SIGNAL), was = program_mask & ours ? read_mask() : 0;
    sigset_t changed;
    if (set) {
        uint64_t given = set->__val[0];
        program_mask = how == SIG_BLOCK ? was | given : how == SIG_UNBLOCK ? was & ~given : given;
        *first_word(&changed) = how == SIG_UNBLOCK ? given : given & ~ours;
    }
    int result = real(how, set ? &changed : NULL, previous);
    if (result != 0) program_mask = was;
    if (result == 0 && previous) *first_word(previous) |= was & ours;
    return result;
}
