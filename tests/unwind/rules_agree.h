/* A row can be applied in three ways, which must not differ. */
#ifndef EBS_TESTS_UNWIND_RULES_AGREE_H
#define EBS_TESTS_UNWIND_RULES_AGREE_H

#include <stdlib.h>

#include "runtime/unwind/evaluate.h"
#include "tests/unwind/support.h"

/* One page, in which each word and each register points somewhere into it. */
struct toy_stack {
    struct home_stack home;
    struct registers registers;
};

static inline struct toy_stack make_toy_stack(uint64_t seed) {
    enum { WORDS = SMALLEST_PAGE / WORD_SIZE };
    uintptr_t *words = aligned_alloc(SMALLEST_PAGE, SMALLEST_PAGE);
    struct toy_stack stack = {.home.readable = page_of((uintptr_t)words)};
    for (size_t i = 0; i < WORDS; i++) words[i] = (uintptr_t)&words[next_random(&seed) % WORDS];
    for (unsigned i = 0; i < REGISTER_COUNT; i++) register_set(&stack.registers, i, words[i]);
    register_set(&stack.registers, REGISTER_SP, (uintptr_t)&words[2]);
    return stack;
}

/* Adds 1 to *compared if the row has a short rule, and that gives a caller. */
static inline bool rules_agree(const struct cfi_row *row, const struct toy_stack *stack,
                               size_t *compared) {
    struct stack_memory memory = {&stack->home, stack->home.readable};
    struct registers all = stack->registers;
    struct frame few = {0, all.value[REGISTER_SP], all.value[REGISTER_FP],
                        all.value[REGISTER_LINK]};
    struct frame quick = few;
    bool has_all = cfi_step(row, &memory, &all) && all.known >> REGISTER_FP & 1;
    union rule rule = rule_from_row(row);
    if (rule.kind >= RULE_COMPLEX) return true;
    bool has_quick = rule_step_quickly(rule, stack->home.readable, &quick);
    if (!rule_step(rule, &memory, &few)) return !has_all && !has_quick;
    ++*compared;
    return has_all && few.pc + 1 == all.value[REGISTER_PC] && few.sp == all.value[REGISTER_SP] &&
           few.fp == all.value[REGISTER_FP] &&
           (!has_quick || (quick.pc == few.pc && quick.sp == few.sp && quick.fp == few.fp));
}

#endif
