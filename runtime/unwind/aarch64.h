/* What the unwinder knows of aarch64. Include registers.h instead. */
#ifndef EBS_UNWIND_AARCH64_H
#define EBS_UNWIND_AARCH64_H

enum {
    REGISTER_FP = 29,
    REGISTER_LINK = 30,
    REGISTER_SP = 31,
    REGISTER_PC = 32,
    REGISTER_COUNT = 33,
    SHORTEST_CALL = 4, /* bytes */
};

static inline uintptr_t context_register(const ucontext_t *context, unsigned number) {
    const mcontext_t *machine = &context->uc_mcontext;
    if (number == REGISTER_PC) return machine->pc;
    return number == REGISTER_SP ? machine->sp : machine->regs[number];
}

/* Reads a register that CFI expressions use, but that no frame saves. */
bool pseudo_register(uint64_t number, uintptr_t *value);

/* Removes a pointer authentication code. This is XPACLRI, which older processors skip. */
static inline uintptr_t strip_return_address(uintptr_t address) {
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link));
    return link;
}

/* The frame of the function that this is inlined into. */
static inline __attribute__((always_inline)) struct frame current_frame(void) {
    struct frame frame;
    /* With x30 as an output, the function has saved its return address by now. */
    register uintptr_t pc __asm__("x30");
    __asm__ volatile("mov %2, x29\n\tmov %1, sp\n\tadr %0, ."
                     : "=r"(pc), "=r"(frame.sp), "=r"(frame.fp));
    frame.pc = pc;
    frame.link = 0;
    return frame;
}

#endif
