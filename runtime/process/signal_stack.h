/* Alternate signal stacks. The kernel always has ours, since the program's may be too small for a
 * sample, or nearly full, or freed. The program's handlers are moved to the stack that it asked
 * for, signal frame and all, so to them nothing differs. All is signal-safe. */
#ifndef EBS_SIGNAL_STACK_H
#define EBS_SIGNAL_STACK_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

/* For the calling thread, with signals blocked. */
void signal_stack_use(void *stack, size_t size);
void signal_stack_release(void);

/* Stands in for the system call. */
long signal_stack_change(const stack_t *stack, stack_t *previous);

struct displaced_handler {
    sighandler_t handler;
    bool takes_info;
};

/* Changes an action for an alternate stack into the one to give the kernel. It may be NULL. */
struct displaced_handler signal_stack_wrap(int number, struct sigaction *action);

/* Changes the action that the kernel then reports as the previous one into the program's. */
void signal_stack_unwrap(struct sigaction *reported, struct displaced_handler displaced);

#endif
