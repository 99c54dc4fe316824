#include "runtime/unwind/stack_memory.h"

#include <sys/mman.h>

#include "runtime/system/system.h"

/* Room for libc's frames, and less than the thread's descriptor that follows them. Any further
 * memory may be another mapping's, which can go away. */
enum { ABOVE_TOP = 1024 };

struct home_stack home_stack_at(uintptr_t top, size_t size, bool grows_on_demand) {
    struct home_stack stack = {page_of(top), top, excess(top, size), grows_on_demand};
    if (word_is_readable(page_of(top + ABOVE_TOP).start))
        stack.readable.end = page_of(top + ABOVE_TOP).end;
    return stack;
}

/* An asynchronous msync() does nothing but look for holes. */
static bool is_all_mapped(uintptr_t start, uintptr_t end) {
    start &= -system_page_size;
    return SYS(msync, start, end - start, MS_ASYNC) == 0;
}

void home_stack_reach(struct home_stack *stack, uintptr_t sp) {
    if (sp < stack->floor || sp >= stack->readable.start) return;
    /* The kernel keeps a gap below such a stack. An overflow or another stack lies beyond it. */
    if (stack->grows_on_demand && word_is_readable(page_of(sp).start) &&
        is_all_mapped(sp, stack->readable.start))
        stack->readable.start = page_of(sp).start;
    while (stack->readable.start > sp && word_is_readable(stack->readable.start - SMALLEST_PAGE))
        stack->readable.start -= SMALLEST_PAGE;
    if (stack->readable.start > sp) stack->floor = stack->readable.start;
}

bool stack_memory_move_window(struct stack_memory *memory, uintptr_t address) {
    if (range_holds_word(memory->home->readable, address))
        memory->window = memory->home->readable;
    else if (address % WORD_SIZE == 0 && word_is_readable(address))
        memory->window = page_of(address);
    else
        return false;
    return true;
}
