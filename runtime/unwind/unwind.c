#include "runtime/unwind/unwind.h"

#include "runtime/process/modules.h"
#include "runtime/system/system.h"
#include "runtime/unwind/evaluate.h"
#include "runtime/unwind/rule.h"

/* A thread's entry code has next to no frame. */
enum { MAX_ENTRY_FRAME = 64 };

/* The walk tracks four registers. When a frame needs others, a second walk that tracks them all,
 * and is far slower, catches up with it. */
struct walk {
    struct frame frame; /* its pc is the address to look up */
    struct stack_memory memory;
    uint64_t salt;
    unsigned steps;

    const ucontext_t *context; /* NULL if the walk started from a frame */
    struct registers all;
    uintptr_t all_address;
    unsigned all_steps;
};

static void load_all_registers(struct walk *walk, const struct step *first) {
    walk->all.known = 0;
    walk->all_address = first->pc;
    if (walk->context) {
        for (unsigned number = 0; number < REGISTER_COUNT; number++)
            register_set(&walk->all, number, context_register(walk->context, number));
    } else {
        register_set(&walk->all, REGISTER_SP, first->sp);
        register_set(&walk->all, REGISTER_FP, first->fp);
    }
}

static bool step_complex(struct walk *walk, const struct step *first) {
    if (walk->all_steps == 0) load_all_registers(walk, first);
    for (; walk->all_steps <= walk->steps; walk->all_steps++) {
        struct cfi_row row;
        if (row_for(walk->all_address, &row) != RULE_COMPLEX ||
            !cfi_step(&row, &walk->memory, &walk->all))
            return false;
        walk->all_address = walk->all.value[REGISTER_PC] - !row.is_signal_frame;
    }
    walk->frame = (struct frame){.pc = walk->all_address, .sp = walk->all.value[REGISTER_SP]};
    register_get(&walk->all, REGISTER_FP, &walk->frame.fp);
    register_get(&walk->all, REGISTER_LINK, &walk->frame.link);
    return true;
}

/* The marker for a stack whose outermost step is `last`, or 0 if that is the thread's root. */
static uint64_t marker_after(const struct unwinder *unwinder, const struct step *last) {
    /* The loader calls constructors from its entry code, which has no CFI. */
    if (last->rule.kind == RULE_NO_CFI && unwinder->entry_sp - last->sp <= MAX_ENTRY_FRAME)
        return 0;
    /* A coroutine's first frame may also call itself the outermost, even within the home stack. */
    bool is_root = last->rule.kind == RULE_OUTERMOST &&
                   last->sp + MAX_ENTRY_FRAME >= unwinder->home.top &&
                   last->sp < unwinder->home.readable.end + SMALLEST_PAGE;
    return is_root ? 0 : EBS_FRAME_CUT;
}

/* Steps on while that is quick, and no further than `most` steps or the stack pointer `goal`. Each
 * address goes to `out`. Returns the number of steps. */
static __attribute__((noinline)) size_t take_quick_steps(struct walk *walk, struct step *steps,
                                                         uint64_t *out, size_t most,
                                                         uintptr_t goal) {
    const struct byte_range window = walk->memory.window;
    const uint64_t salt = walk->salt;
    struct frame frame = walk->frame;
    size_t count = 0;
    for (; count < most && frame.sp < goal; count++) {
        union rule rule;
        if (!rule_read(rule_cache, rule_place_of(frame.pc), frame.pc ^ salt, &rule)) break;
        steps[count] = (struct step){frame.pc, frame.sp, frame.fp, rule};
        out[count] = frame.pc;
        if (!rule_step_quickly(rule, window, &frame)) break;
    }
    if (count) walk->frame = (struct frame){frame.pc, frame.sp, frame.fp, 0};
    return count;
}

static bool take_any_step(struct walk *walk, union rule rule, struct unwinder *unwinder) {
    if (rule.kind < RULE_COMPLEX) return rule_step(rule, &walk->memory, &walk->frame);
    if (rule.kind > RULE_COMPLEX || !step_complex(walk, unwinder->trail.steps)) return false;
    home_stack_reach(&unwinder->home, walk->frame.sp); /* it may have come from a signal's stack */
    return true;
}

/* Moves *old, a step that still holds, out to `frame`. Returns whether it is that very frame. */
static bool meets(struct step **old, const struct step *end, const struct frame *frame) {
    for (; *old < end && (*old)->sp <= frame->sp; ++*old)
        if ((*old)->sp == frame->sp && (*old)->pc == frame->pc && (*old)->fp == frame->fp)
            return true;
    return false;
}

/* Writes the frames at *out, and moves it past them. Returns the marker that they need, or 0. */
static uint64_t write_stack(struct unwinder *unwinder, struct walk *walk, uint64_t **out) {
    const uint64_t *end =
        unwinder->frames + (unwinder->max_depth ? unwinder->max_depth : EBS_MAX_DEPTH - 1);
    struct trail *trail = &unwinder->trail;
    struct step *const none = trail_end(trail);
    struct step *old = trail_check(trail, walk->salt, &walk->memory, walk->frame.sp);
    while (*out < end && walk->steps < MAX_STEPS) {
        struct step *step = &trail->steps[walk->steps];
        if (meets(&old, none, &walk->frame)) {
            trail_join(trail, step, old);
            uint64_t *at = *out;
            for (; old < none && at < end; at += !old++->rule.hidden) *at = old->pc;
            *out = at;
            if (old < none) break;
            return marker_after(unwinder, none - 1);
        }
        if (step == old) old = none; /* the new steps need its room */
        size_t count = take_quick_steps(walk, step, *out, min_u64(end - *out, old - step),
                                        old < none ? old->sp : UINTPTR_MAX);
        *out += count;
        walk->steps += count;
        if (count) continue;

        const struct frame *frame = &walk->frame;
        *step = (struct step){frame->pc, frame->sp, frame->fp, rule_for(frame->pc, walk->salt)};
        if (!step->rule.hidden) *(*out)++ = frame->pc;
        if (!take_any_step(walk, step->rule, unwinder)) {
            uint64_t marker = marker_after(unwinder, step);
            trail_join(trail, step + 1, none);
            return marker;
        }
        walk->steps++;
    }
    return unwinder->max_depth ? EBS_FRAME_LIMITED : EBS_FRAME_CUT;
}

static struct stack walk_from(struct unwinder *unwinder, struct frame frame,
                              const ucontext_t *context, uint64_t *out) {
    struct walk walk;
    walk.frame = frame;
    home_stack_reach(&unwinder->home, frame.sp);
    walk.memory = (struct stack_memory){&unwinder->home, unwinder->home.readable};
    walk.salt = rule_salt(modules_epoch());
    walk.context = context;
    walk.steps = walk.all_steps = 0;

    uint64_t marker = write_stack(unwinder, &walk, &out);
    if (marker) *out++ = marker;
    return (struct stack){unwinder->frames, out - unwinder->frames};
}

struct stack unwind_context(struct unwinder *unwinder, const ucontext_t *context) {
    struct frame frame = {
        context_register(context, REGISTER_PC), context_register(context, REGISTER_SP),
        context_register(context, REGISTER_FP), context_register(context, REGISTER_LINK)};
    return walk_from(unwinder, frame, context, unwinder->frames);
}

struct stack unwind_frame(struct unwinder *unwinder, struct frame frame, uintptr_t leaf) {
    /* Making its rule also puts its module in the map. */
    bool has_leaf = leaf && !rule_for(leaf, rule_salt(modules_epoch())).hidden;
    unwinder->frames[0] = leaf;
    return walk_from(unwinder, frame, NULL, unwinder->frames + has_leaf);
}

bool unwind_to_caller(const struct home_stack *home, struct frame *frame) {
    union rule rule = rule_for(frame->pc, rule_salt(modules_epoch()));
    return rule.kind < RULE_COMPLEX &&
           rule_step(rule, &(struct stack_memory){home, home->readable}, frame);
}
