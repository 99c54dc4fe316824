#include "runtime/process/signal_stack.h"

#include <errno.h>

#include "runtime/system/system.h"
#include "runtime/unwind/registers.h"

/* The kernel's SS_AUTODISARM. Only it can honour that, so it gets such a stack. */
#define DISARMS_ITSELF (1U << 31)

enum { FRAME_ALIGNMENT = 64, RED_ZONE = 128 };

handler_function *signal_stack_sharer;

static _Atomic sighandler_t handlers[NSIG];
static bool takes_info[NSIG];
static THREAD_LOCAL stack_t own, programs;

static uintptr_t top_of(const stack_t *stack) { return (uintptr_t)stack->ss_sp + stack->ss_size; }

static bool holds(const stack_t *stack, uintptr_t sp) {
    return sp > (uintptr_t)stack->ss_sp && sp <= top_of(stack);
}

/* Where the kernel would have put the frame. */
static uintptr_t natural_top(uintptr_t sp, bool wants_alternate) {
    if (!wants_alternate || !programs.ss_size || holds(&programs, sp)) return sp - RED_ZONE;
    return top_of(&programs);
}

uintptr_t signal_stack_move_frame(const siginfo_t *info, const ucontext_t *context,
                                  bool wants_alternate) {
    uintptr_t frame = signal_frame_start(info, context),
              sp = context_register(context, REGISTER_SP);
    uintptr_t top = natural_top(sp, wants_alternate);
    if (!holds(&own, frame) || holds(&own, sp)) return 0;
    uintptr_t shift = (top - top_of(&own)) & -(uintptr_t)FRAME_ALIGNMENT;
    if (holds(&programs, top) && !holds(&programs, frame + shift)) return 0;
    for (uintptr_t at = frame; at < top_of(&own); at += sizeof at)
        *(volatile uintptr_t *)(at + shift) = *(const uintptr_t *)at;
    return shift;
}

static void on_signal(int number, siginfo_t *info, void *context) {
    signal_stack_call((handler_function *)(void *)handlers[number], true, number, info, context);
}

struct displaced_handler signal_stack_wrap(int number, struct sigaction *action) {
    struct displaced_handler displaced = {handlers[number], takes_info[number]};
    if (action && action->sa_flags & SA_ONSTACK && action->sa_handler != SIG_DFL &&
        action->sa_handler != SIG_IGN && action->sa_sigaction != on_signal) {
        handlers[number] = action->sa_handler;
        takes_info[number] = action->sa_flags & SA_SIGINFO;
        action->sa_sigaction = on_signal;
        action->sa_flags |= SA_SIGINFO;
    }
    return displaced;
}

void signal_stack_unwrap(struct sigaction *reported, struct displaced_handler displaced) {
    if (reported->sa_sigaction != on_signal) return;
    reported->sa_handler = displaced.handler;
    if (!displaced.takes_info) reported->sa_flags &= ~SA_SIGINFO;
}

static stack_t kernels_stack(void) {
    stack_t stack = {0};
    SYS(sigaltstack, NULL, &stack);
    return stack;
}

static void take_place_of_programs(void) {
    stack_t stack = kernels_stack();
    if (stack.ss_sp == own.ss_sp) return;
    programs = stack;
    programs.ss_flags &= ~SS_ONSTACK;
    if (!(stack.ss_flags & DISARMS_ITSELF)) SYS(sigaltstack, &own, NULL);
}

void signal_stack_use(void *stack, size_t size) {
    own = (stack_t){.ss_sp = stack, .ss_size = size};
    take_place_of_programs();
}

void signal_stack_release(void) {
    if (kernels_stack().ss_sp == own.ss_sp) SYS(sigaltstack, &programs, NULL);
    own = (stack_t){0};
}

long signal_stack_change(const stack_t *stack, stack_t *previous) {
    if (!own.ss_sp) return SYS(sigaltstack, stack, previous);
    bool is_in_use = holds(&programs, (uintptr_t)__builtin_frame_address(0));
    if (stack && is_in_use && !(programs.ss_flags & DISARMS_ITSELF)) return -EPERM;
    uint64_t mask = block_all_signals();
    long result = SYS(sigaltstack, stack, previous); /* the kernel checks the arguments */
    if (result == 0 && previous && previous->ss_sp == own.ss_sp) {
        *previous = programs;
        if (is_in_use) previous->ss_flags |= SS_ONSTACK;
    }
    if (result == 0 && stack) take_place_of_programs();
    restore_signals(mask);
    return result;
}
