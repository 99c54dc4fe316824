/* The kernel's signal frame, on each architecture.
 *
 * signal_frame_start() is the stack pointer with which the kernel entered a handler.
 * enter_moved_signal_frame() is for such a handler itself, once it has copied the frame by `shift`
 * bytes: it mends the pointers in the copy, and enters `handler` as if the kernel had put it there.
 */
#ifndef EBS_SIGNAL_FRAME_H
#define EBS_SIGNAL_FRAME_H

#include <signal.h>
#include <stdint.h>

#ifdef __x86_64__

/* The handler's return address lies just below the context. */
static inline uintptr_t signal_frame_start(const siginfo_t *info, const ucontext_t *context) {
    (void)info;
    return (uintptr_t)context - sizeof(void *);
}

static inline __attribute__((always_inline)) void
enter_moved_signal_frame(void *handler, int number, siginfo_t *info, ucontext_t *context,
                         uintptr_t shift) {
    mcontext_t *machine = &context->uc_mcontext;
    if (machine->fpregs) machine->fpregs = (void *)((uintptr_t)machine->fpregs + shift);
    __asm__ volatile("mov %0, %%rsp\n\tjmp *%1"
                     :
                     : "b"(signal_frame_start(info, context)), "c"(handler), "a"(0), "D"(number),
                       "S"(info), "d"(context)
                     : "memory");
    __builtin_unreachable();
}

#else

static inline uintptr_t signal_frame_start(const siginfo_t *info, const ucontext_t *context) {
    (void)context;
    return (uintptr_t)info;
}

static inline __attribute__((always_inline)) void
enter_moved_signal_frame(void *handler, int number, siginfo_t *info, ucontext_t *context,
                         uintptr_t shift) {
    /* Vector registers that do not fit the context lie beyond it, and one record points there. */
    for (struct _aarch64_ctx *record = (void *)context->uc_mcontext.__reserved; record->magic;
         record = (void *)((char *)record + record->size))
        if (record->magic == EXTRA_MAGIC) ((struct extra_context *)record)->datap += shift;
    uintptr_t frame_record = *(uintptr_t *)__builtin_frame_address(0) + shift;
    void *return_address = __builtin_return_address(0);
    register long x0 __asm__("x0") = number;
    register void *x1 __asm__("x1") = info, *x2 __asm__("x2") = context;
    register uintptr_t x3 __asm__("x3") = frame_record;
    register void *x4 __asm__("x4") = return_address, *x16 __asm__("x16") = handler;
    __asm__ volatile("mov x29, x3\n\tmov x30, x4\n\tmov sp, x1\n\tbr x16"
                     :
                     : "r"(x0), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x16)
                     : "memory");
    __builtin_unreachable();
}

#endif
#endif
