/* What the unwinder knows of x86-64. Include registers.h instead. */
#ifndef EBS_UNWIND_X86_64_H
#define EBS_UNWIND_X86_64_H

enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_LINK = REGISTER_PC, /* the column of the return address; there is no such register */
    REGISTER_COUNT = 17,
    SHORTEST_CALL = 2, /* bytes */
};

static inline uintptr_t context_register(const ucontext_t *context, unsigned number) {
    static const uint8_t place[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    return context->uc_mcontext.gregs[place[number]];
}

static inline bool pseudo_register(uint64_t number, const uintptr_t *value) {
    (void)number, (void)value;
    return false;
}

static inline uintptr_t strip_return_address(uintptr_t address) { return address; }

/* The frame of the function that this is inlined into. */
static inline __attribute__((always_inline)) struct frame current_frame(void) {
    struct frame frame = {0};
    __asm__ volatile("mov %%rbp, %2\n\tmov %%rsp, %1\n\tlea 0(%%rip), %0"
                     : "=r"(frame.pc), "=r"(frame.sp), "=r"(frame.fp));
    return frame;
}

#endif
