#include "runtime/unwind/unwind.h"

#include "runtime/process/modules.h"
#include "runtime/unwind/evaluate.h"
#include "runtime/unwind/rule.h"

/* The loader calls constructors from its entry code, which has no CFI and next to no frame. */
enum { MAX_ENTRY_FRAME = 256 };

/* The walk tracks four registers. When a frame needs others, a second walk that tracks them all,
 * and is far slower, catches up with it. */
struct walk {
    struct frame frame; /* its pc is the address to look up */
    struct stack_memory memory;
    unsigned steps;

    const ucontext_t *context; /* NULL if the walk started from `first` */
    struct frame first;
    struct registers all;
    uintptr_t all_address;
    unsigned all_steps;
};

static void load_all_registers(struct walk *walk) {
    walk->all.known = 0;
    walk->all_address = walk->first.pc;
    if (walk->context) {
        for (unsigned number = 0; number < REGISTER_COUNT; number++)
            register_set(&walk->all, number, context_register(walk->context, number));
    } else {
        register_set(&walk->all, REGISTER_SP, walk->first.sp);
        register_set(&walk->all, REGISTER_FP, walk->first.fp);
    }
}

static bool step_complex(struct walk *walk) {
    if (walk->all_steps == 0) load_all_registers(walk);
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

static __attribute__((noinline)) bool step(struct walk *walk, struct rule rule) {
    if (rule.kind >= RULE_COMPLEX) return rule.kind == RULE_COMPLEX && step_complex(walk);
    struct frame *frame = &walk->frame;
    uintptr_t base = rule.from_fp ? frame->fp : frame->sp, cfa = base + rule.cfa;
    uintptr_t return_address = frame->link;
    if (rule.kind == RULE_REALIGNED && !stack_memory_read(&walk->memory, cfa, &cfa)) return false;
    uintptr_t return_slot = (rule.kind == RULE_REALIGNED ? cfa : base) + rule.return_address;
    if ((rule.kind != RULE_LEAF &&
         !stack_memory_read(&walk->memory, return_slot, &return_address)) ||
        (rule.saves_fp && !stack_memory_read(&walk->memory, base + rule.saved_fp, &frame->fp)))
        return false;
    *frame = (struct frame){strip_return_address(return_address) - 1, cfa, frame->fp, 0};
    return true;
}

static bool is_root(const struct unwinder *unwinder, enum rule_kind kind, uintptr_t sp) {
    if (kind == RULE_NO_CFI) return unwinder->entry_sp - sp <= MAX_ENTRY_FRAME;
    /* A coroutine's first frame may also call itself the outermost. */
    return kind == RULE_OUTERMOST && range_holds_word(unwinder->home.readable, sp);
}

static struct stack walk_from(struct unwinder *unwinder, struct frame frame,
                              const ucontext_t *context, uint64_t *out) {
    uint64_t salt = rule_salt(modules_epoch());
    home_stack_reach(&unwinder->home, frame.sp);
    struct walk walk;
    walk.memory = (struct stack_memory){&unwinder->home, unwinder->home.readable};
    walk.context = context;
    walk.first = frame;
    walk.all_steps = 0;

    const uint64_t *end =
        unwinder->frames + (unwinder->max_depth ? unwinder->max_depth : EBS_MAX_DEPTH - 1);
    uint64_t marker = unwinder->max_depth ? EBS_FRAME_LIMITED : EBS_FRAME_CUT;
    struct byte_range window = walk.memory.window;
    /* The runtime's own frames are steps, but not frames. */
    for (unsigned steps = 0; out < end && steps < 2 * EBS_MAX_DEPTH; steps++) {
        struct rule rule = rule_for(frame.pc, salt);
        *out = frame.pc;
        out += rule.shown;
        uintptr_t base = rule.from_fp ? frame.fp : frame.sp;
        uintptr_t return_slot = base + rule.return_address, fp_slot = base + rule.saved_fp;
        if (__builtin_expect(rule.kind == RULE_ORDINARY && range_holds_word(window, return_slot) &&
                                 range_holds_word(window, fp_slot),
                             1)) {
            uintptr_t saved_fp = load_word(fp_slot);
            frame = (struct frame){strip_return_address(load_word(return_slot)) - 1,
                                   base + rule.cfa, rule.saves_fp ? saved_fp : frame.fp, 0};
            continue;
        }
        walk.frame = frame;
        walk.steps = steps;
        if (rule.kind > RULE_COMPLEX || !step(&walk, rule)) {
            marker = is_root(unwinder, rule.kind, frame.sp) ? 0 : EBS_FRAME_CUT;
            break;
        }
        frame = walk.frame;
        window = walk.memory.window;
        if (rule.kind == RULE_COMPLEX) home_stack_reach(&unwinder->home, frame.sp);
    }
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
    bool has_leaf = leaf && rule_for(leaf, rule_salt(modules_epoch())).shown;
    unwinder->frames[0] = leaf;
    return walk_from(unwinder, frame, NULL, unwinder->frames + has_leaf);
}

bool unwind_to_caller(const struct home_stack *home, struct frame *frame) {
    struct walk walk;
    walk.memory = (struct stack_memory){home, home->readable};
    walk.frame = *frame;
    struct rule rule = rule_for(frame->pc, rule_salt(modules_epoch()));
    if (rule.kind >= RULE_COMPLEX || !step(&walk, rule)) return false;
    *frame = walk.frame;
    return true;
}
