/* The aarch64 instructions behind system.h. */
#ifndef EBS_SYSTEM_AARCH64_H
#define EBS_SYSTEM_AARCH64_H

#include <sys/syscall.h>

/* The first Linux that delivers CPU timers on the way back to user mode. */
#define FIRST_KERNEL_WITH_TIMER_TASK_WORK 5, 16

static inline long raw_syscall(long number, long a, long b, long c, long d, long e, long f) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

/* Between these two, arithmetic in a called function neither traps nor leaves a flag. */
typedef struct {
    unsigned long control, status;
} float_state;

enum { FLOAT_TRAPS = 0x9f00 };

static inline void float_restore(float_state state) {
    __asm__ volatile("msr fpsr, %0" : : "r"(state.status) : "memory");
    if (state.control & FLOAT_TRAPS) __asm__ volatile("msr fpcr, %0" : : "r"(state.control));
}

static inline float_state float_hold(void) {
    float_state state;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr"
                     : "=r"(state.control), "=r"(state.status)
                     :
                     : "memory");
    if (state.control & FLOAT_TRAPS)
        __asm__ volatile("msr fpcr, %0" : : "r"(state.control & ~FLOAT_TRAPS) : "memory");
    return state;
}

#endif
