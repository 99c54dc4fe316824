/* What a stack must be at a point that libgcc gets wrong, such as a PLT stub without CFI. */
#ifndef EBS_TESTS_UNWIND_TRUTH_H
#define EBS_TESTS_UNWIND_TRUTH_H

#include <string.h>

#include "tests/unwind/support.h"

/* A stack, innermost first, with the stack pointer of each frame. */
struct reference {
    uint64_t frames[128], sps[128];
    size_t depth;
    bool has_signal;
};

static inline bool is_same(struct stack stack, const struct reference *reference) {
    return stack.depth == reference->depth &&
           memcmp(stack.frames, reference->frames, stack.depth * sizeof *stack.frames) == 0;
}

/* Call at every interrupt that truth_learn() is not called at. */
bool truth_is(struct stack stack, const ucontext_t *context, bool libgcc_reached_root);

/* `known` is the whole stack at this interrupt. */
void truth_learn(const struct reference *known);

#endif
