/* Reads of stack memory that cannot fault, whatever the address. Signal-safe. */
#ifndef EBS_STACK_MEMORY_H
#define EBS_STACK_MEMORY_H

#include "runtime/unwind/cursor.h"

enum { WORD_SIZE = sizeof(uintptr_t), SMALLEST_PAGE = 4096 };

static inline struct byte_range page_of(uintptr_t address) {
    uintptr_t start = address - address % SMALLEST_PAGE;
    return (struct byte_range){start, start + SMALLEST_PAGE};
}

/* The stack that a thread was started on. It may also run on others, of which nothing is known. */
struct home_stack {
    struct byte_range readable; /* grows down as the thread goes deeper */
    uintptr_t top;              /* only libc's frames lie above this */
    uintptr_t floor;            /* it cannot reach below this */
    bool grows_on_demand;       /* the main thread's: all above a stack pointer in it is mapped */
};

/* `top` lies in the outermost frame. `size` may be too large. */
struct home_stack home_stack_at(uintptr_t top, size_t size, bool grows_on_demand);

static inline bool range_holds_word(struct byte_range range, uintptr_t address) {
    return address - range.start <= range.end - range.start - WORD_SIZE;
}

/* Makes the stack readable down to `sp`, if `sp` is in it. */
void home_stack_reach(struct home_stack *stack, uintptr_t sp);

/* For one walk, during which the stacks stand still. */
struct stack_memory {
    const struct home_stack *home;
    struct byte_range window; /* readable, and at least a word */
};

bool stack_memory_move_window(struct stack_memory *memory, uintptr_t address);

static inline uintptr_t load_word(uintptr_t address) {
    typedef uintptr_t __attribute__((may_alias, aligned(1))) word;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no window holds address 0 */
    return *(const word *)address;
}

static inline bool stack_memory_read(struct stack_memory *memory, uintptr_t address,
                                     uintptr_t *value) {
    if (!range_holds_word(memory->window, address) && !stack_memory_move_window(memory, address))
        return false;
    *value = load_word(address);
    return true;
}

#endif
