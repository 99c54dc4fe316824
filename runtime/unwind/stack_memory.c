#include "runtime/unwind/stack_memory.h"

#include "runtime/system/system.h"

enum { SMALLEST_PAGE = 4096 };

static struct byte_range page_of(uintptr_t address) {
    uintptr_t start = address - address % SMALLEST_PAGE;
    return (struct byte_range){start, start + SMALLEST_PAGE};
}

struct home_stack home_stack_at(uintptr_t top, size_t size, bool grows_on_demand) {
    struct home_stack stack = {page_of(top), excess(top, size), grows_on_demand};
    /* libc's own frames, above ours, may spill into the next page. */
    if (word_is_readable(stack.readable.end)) stack.readable.end += SMALLEST_PAGE;
    return stack;
}

void home_stack_reach(struct home_stack *stack, uintptr_t sp) {
    if (sp < stack->floor || sp >= stack->readable.start) return;
    /* After an overflow, the stack pointer lies beyond what the kernel will map. */
    if (stack->grows_on_demand && word_is_readable(page_of(sp).start))
        stack->readable.start = page_of(sp).start;
    while (stack->readable.start > sp && word_is_readable(stack->readable.start - SMALLEST_PAGE))
        stack->readable.start -= SMALLEST_PAGE;
    if (stack->readable.start > sp) stack->floor = stack->readable.start;
}

bool stack_memory_move_window(struct stack_memory *memory, uintptr_t address) {
    if (range_holds_word(memory->home->readable, address))
        memory->window = memory->home->readable;
    else if (address % sizeof(uintptr_t) == 0 && word_is_readable(address))
        memory->window = page_of(address);
    else
        return false;
    return true;
}
