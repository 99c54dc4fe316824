/* Alternate signal stacks. The kernel always has ours, since the program's may be too small for a
 * sample, or nearly full, or freed. The program's handlers are moved to the stack that it asked
 * for, signal frame and all, so to them nothing differs. All is signal-safe. */
#ifndef EBS_SIGNAL_STACK_H
#define EBS_SIGNAL_STACK_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#include "runtime/process/signal_frame.h"

/* For the calling thread, with signals blocked. */
void signal_stack_use(void *stack, size_t size);
void signal_stack_release(void);

/* Stands in for the system call. */
long signal_stack_change(const stack_t *stack, stack_t *previous);

typedef void handler_function(int, siginfo_t *, void *);

/* A handler that stays on our stack: its runtime asked the kernel, and took that for its own. */
extern handler_function *signal_stack_sharer;

/* For signal_stack_call(). Returns by how much it has moved the frame, which may be 0. */
uintptr_t signal_stack_move_frame(const siginfo_t *info, const ucontext_t *context,
                                  bool wants_alternate);

/* Runs a handler of the program's on its rightful stack. Only for the last statement of a function
 * that the kernel has called. */
static inline __attribute__((always_inline)) void signal_stack_call(handler_function *handler,
                                                                    bool wants_alternate,
                                                                    int number, siginfo_t *info,
                                                                    void *context) {
    uintptr_t shift = handler == signal_stack_sharer
                          ? 0
                          : signal_stack_move_frame(info, context, wants_alternate);
    if (shift)
        enter_moved_signal_frame(handler, number, (void *)((uintptr_t)info + shift),
                                 (void *)((uintptr_t)context + shift), shift);
    handler(number, info, context);
}

struct displaced_handler {
    sighandler_t handler;
    bool takes_info;
};

/* Changes an action for an alternate stack into the one to give the kernel. It may be NULL. */
struct displaced_handler signal_stack_wrap(int number, struct sigaction *action);

/* Changes the action that the kernel then reports as the previous one into the program's. */
void signal_stack_unwrap(struct sigaction *reported, struct displaced_handler displaced);

#endif
