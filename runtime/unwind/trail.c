#include "runtime/unwind/trail.h"

/* Checking and keeping the trail is wasted on stacks that change near the root. So after a walk
 * that it saved less than a quarter of, this many go without it. */
enum { RESTS = 30 };

static __attribute__((noinline)) bool holds(const struct step *step, struct stack_memory *memory) {
    struct frame frame = {step->pc, step->sp, step->fp, 0};
    return step->rule.kind < RULE_COMPLEX && rule_step(step->rule, memory, &frame) &&
           frame.pc == step[1].pc && frame.sp == step[1].sp && frame.fp == step[1].fp;
}

struct step *trail_check(struct trail *trail, uint64_t salt, struct stack_memory *memory,
                         uintptr_t sp) {
    size_t length = trail->salt == salt ? trail->length : 0;
    trail->salt = salt;
    trail->length = 0;
    if (!length) return trail_end(trail);
    const struct step *first = trail_end(trail) - length;
    struct step *caller = trail_end(trail) - 1;
    const struct byte_range window = memory->window;
    for (; caller > first && caller[-1].sp >= sp; caller--) {
        const struct step *step = caller - 1;
        struct frame frame = {.sp = step->sp, .fp = step->fp};
        if (__builtin_expect(rule_step_quickly(step->rule, window, &frame), 1)
                ? frame.pc != caller->pc || frame.fp != caller->fp
                : !holds(step, memory))
            break;
    }
    return caller;
}

void trail_join(struct trail *trail, const struct step *new_end, struct step *joined) {
    ptrdiff_t kept = trail_end(trail) - joined;
    /* Only a walk that ended for its last rule would end there again. */
    if (!kept && new_end[-1].rule.kind != RULE_OUTERMOST && new_end[-1].rule.kind != RULE_NO_CFI)
        return;
    if (kept && new_end - trail->steps > 3 * kept) trail->rests = RESTS;
    if (trail->rests && trail->rests--) return;
    while (new_end > trail->steps) *--joined = *--new_end;
    trail->length = trail_end(trail) - joined;
}
