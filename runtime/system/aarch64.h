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

#endif
