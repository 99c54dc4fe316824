#include "runtime/process/signals.h"

#include <errno.h>

#include "runtime/process/process.h"
#include "runtime/process/thread.h"

/* glibc's name for sigaction(), which neither we nor the sanitizers replace. */
extern sigaction_function __sigaction;

/* A smaller alternate stack may not hold a sample on top of the program's own handler, so ours
 * stands in for it. Programs that care where their handlers run ask for larger ones. */
enum { MIN_SHARED_STACK = 64 << 10 };

char sampling_timer_tag;

static struct sigaction program_action;
static _Atomic uint64_t handlers_that_block_ours;
static THREAD_LOCAL uint64_t program_mask; /* as last set through us */
static THREAD_LOCAL stack_t own_stack, program_stack;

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

static __attribute__((noinline)) void pass_to_program(siginfo_t *info, ucontext_t *context) {
    if (program_blocks_ours(*first_word(&context->uc_sigmask))) {
        *first_word(&context->uc_sigmask) |= signal_bit(SAMPLING_SIGNAL);
        if (info->si_code == SI_TKILL)
            SYS(tgkill, SYS(getpid), SYS(gettid), SAMPLING_SIGNAL);
        else
            SYS(kill, SYS(getpid), SAMPLING_SIGNAL);
        return;
    }
    struct sigaction action = program_action;
    if (!is_handler(&action)) return;
    if (action.sa_flags & SA_RESETHAND) program_action.sa_handler = SIG_DFL;
    restore_signals(*first_word(&context->uc_sigmask) | *first_word(&action.sa_mask) |
                    (action.sa_flags & SA_NODEFER ? 0 : signal_bit(SAMPLING_SIGNAL)));
    action.sa_sigaction(SAMPLING_SIGNAL, info, context);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)number;
    struct thread *thread = current_thread;
    if (!signal_is_ours(info))
        pass_to_program(info, context);
    else if (thread && thread->attached)
        process.source->on_signal(thread, info, context);
}

static void install_handler(struct sigaction *previous) {
    /* Ours interrupt no system call, so restarting is the program's choice. */
    bool restarts = !is_handler(&program_action) || program_action.sa_flags & SA_RESTART;
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | (restarts ? SA_RESTART : 0)};
    /* libc's cancellation signal too, which sigfillset() leaves out. */
    *first_word(&action.sa_mask) = ~0UL;
    __sigaction(SAMPLING_SIGNAL, &action, previous);
}

void signals_install(void) { install_handler(&program_action); }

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
    struct sigaction without_ours;
    if (blocks) {
        without_ours = *action;
        *first_word(&without_ours.sa_mask) &= ~signal_bit(SAMPLING_SIGNAL);
    }
    if (real(number, blocks ? &without_ours : action, previous) != 0) return -1;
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

/* Call with signals blocked, when the kernel has just been given the program's stack. */
static void stand_in_for_small_stack(void) {
    stack_t current = {0};
    SYS(sigaltstack, NULL, &current);
    if (current.ss_sp == own_stack.ss_sp || current.ss_size >= MIN_SHARED_STACK) return;
    program_stack = current;
    SYS(sigaltstack, &own_stack, NULL);
}

void signals_use_stack(void *stack, size_t size) {
    own_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    stand_in_for_small_stack();
}

void signals_release_stack(void) {
    stack_t current = {0};
    SYS(sigaltstack, NULL, &current);
    if (current.ss_sp == own_stack.ss_sp) SYS(sigaltstack, &program_stack, NULL);
    own_stack.ss_sp = NULL;
}

long signals_sigaltstack(const stack_t *stack, stack_t *previous) {
    if (!own_stack.ss_sp) return SYS(sigaltstack, stack, previous);
    uint64_t mask = block_all_signals();
    long result = SYS(sigaltstack, stack, previous);
    if (result == 0 && previous && previous->ss_sp == own_stack.ss_sp) {
        int in_use = program_stack.ss_flags & SS_DISABLE ? 0 : previous->ss_flags & SS_ONSTACK;
        *previous = program_stack;
        previous->ss_flags |= in_use;
    }
    if (result == 0 && stack) stand_in_for_small_stack();
    restore_signals(mask);
    return result;
}
