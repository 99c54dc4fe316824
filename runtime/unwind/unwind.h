/* Call stacks, from .eh_frame. Signal-safe, and it cannot fault. It needs 16 KiB of stack when it
 * meets a new module. One thread at a time may use an unwinder. */
#ifndef EBS_UNWIND_H
#define EBS_UNWIND_H

#include "runtime/trace/encoder.h"
#include "runtime/unwind/registers.h"
#include "runtime/unwind/stack_memory.h"
#include "runtime/unwind/trail.h"

/* Zero it, and set the first three fields. They may change between uses. */
struct unwinder {
    struct home_stack home;
    uintptr_t entry_sp; /* on the main thread, the stack pointer at the program's entry; else 0 */
    unsigned max_depth; /* the user's limit, or 0 */
    struct trail trail;
    uint64_t frames[EBS_MAX_DEPTH];
};

/* These return the addresses to look up, as a trace holds them: without the runtime's own frames,
 * and with a marker if the root was not reached. They last until the unwinder's next use. */
struct stack unwind_context(struct unwinder *unwinder, const ucontext_t *context);

/* `frame` is from current_frame(), in a call that has not returned, and may be another thread's.
 * `leaf`, unless 0, is an address to put below it. */
struct stack unwind_frame(struct unwinder *unwinder, struct frame frame, uintptr_t leaf);

/* Turns such a frame into its caller's, which stays valid after the return. */
bool unwind_to_caller(const struct home_stack *home, struct frame *frame);

#endif
