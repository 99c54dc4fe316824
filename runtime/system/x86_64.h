/* The x86-64 instructions behind system.h. */
#ifndef EBS_SYSTEM_X86_64_H
#define EBS_SYSTEM_X86_64_H

#include <sys/syscall.h>

/* The first Linux that delivers CPU timers on the way back to user mode. */
#define FIRST_KERNEL_WITH_TIMER_TASK_WORK 5, 10

static inline long raw_syscall(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* Between these two, arithmetic in a called function neither traps nor leaves a flag. */
typedef unsigned float_state;

static inline void float_restore(float_state state) {
    __asm__ volatile("ldmxcsr %0" : : "m"(state) : "memory");
}

static inline float_state float_hold(void) {
    enum { ALL_MASKED = 0x1f80 };
    float_state state;
    __asm__ volatile("stmxcsr %0" : "=m"(state) : : "memory");
    if ((state & ALL_MASKED) != ALL_MASKED) float_restore(state | ALL_MASKED);
    return state;
}

#endif
