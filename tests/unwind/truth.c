#include "tests/unwind/truth.h"

#include <sys/auxv.h>
#include <unwind.h>

#include "runtime/process/modules.h"

static struct reference truth;

void truth_learn(const struct reference *known) { truth = *known; }

#ifdef __x86_64__

enum { LONGEST_INSTRUCTION = 15 };

/* Every instruction is seen, so the stack is the last one, with a call more or some frames less. */
bool truth_is(struct stack stack, const ucontext_t *context, bool libgcc_reached_root) {
    (void)libgcc_reached_root;
    uintptr_t pc = context_register(context, REGISTER_PC),
              sp = context_register(context, REGISTER_SP);
    if (sp == truth.sps[0] - WORD_SIZE && load_word(sp) != pc &&
        load_word(sp) - truth.frames[0] <= LONGEST_INSTRUCTION) {
        truth.frames[0] = load_word(sp) - 1;
        memmove(truth.frames + 1, truth.frames, truth.depth * WORD_SIZE);
        memmove(truth.sps + 1, truth.sps, truth.depth++ * WORD_SIZE);
    } else {
        while (truth.depth > 1 && sp >= truth.sps[1]) {
            memmove(truth.frames, truth.frames + 1, --truth.depth * WORD_SIZE);
            memmove(truth.sps, truth.sps + 1, truth.depth * WORD_SIZE);
        }
    }
    truth.frames[0] = pc;
    truth.sps[0] = sp;
    return is_same(stack, &truth);
}

#else

static bool is_call(uint32_t instruction) {
    return instruction >> 26 == 0x25 || (instruction & 0xfffffc1f) == 0xd63f0000; /* bl, blr */
}

static bool is_signal_return(uintptr_t code) { return *(const uint32_t *)code == 0xd2801168; }

static bool passes_through_loader(struct stack stack) {
    struct module loader;
    if (!modules_find(getauxval(AT_BASE), &loader)) return false;
    for (size_t i = 0; i < stack.depth; i++)
        if (stack.frames[i] >= loader.code.start && stack.frames[i] < loader.code.end) return true;
    return false;
}

/* After "addvl sp, sp, N", where gcc's CFI says what DWARF does not define. */
static bool is_in_sve_epilogue(const uint32_t *code) {
    for (int back = 1; back <= 3; back++)
        if ((code[-back] & 0xfffffc1f) == 0x043f501f) return true;
    return false;
}

/* Calls must lead to the thread's root, and a stub's caller is in the link register. This is too
 * weak to overrule libgcc, except where the CFI is faulty: there, and in the lazy resolver. */
bool truth_is(struct stack stack, const ucontext_t *context, bool libgcc_reached_root) {
    if (stack.depth < 2 || marker_of(stack)) return false;
    bool is_returning = is_signal_return(stack.frames[0]) || is_signal_return(stack.frames[0] - 4);
    bool is_stub = !is_returning && !_Unwind_FindEnclosingFunction((void *)(stack.frames[0] + 1));
    if ((libgcc_reached_root && !passes_through_loader(stack) &&
         !is_in_sve_epilogue((const uint32_t *)stack.frames[0])) ||
        stack.frames[stack.depth - 1] != truth.frames[truth.depth - 1] ||
        (is_stub &&
         stack.frames[1] + 1 != strip_return_address(context_register(context, REGISTER_LINK))))
        return false;
    for (size_t i = 1 + is_returning; i < stack.depth; i++) {
        const uint32_t *next = (const uint32_t *)(stack.frames[i] + 1);
        if (is_signal_return((uintptr_t)next))
            i++; /* the interrupted instruction can be any */
        else if (!is_call(next[-1]))
            return false;
    }
    return true;
}

#endif
