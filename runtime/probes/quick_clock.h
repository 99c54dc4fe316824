/* CLOCK_MONOTONIC at a third of the cost, for a thread that reads it very often.
 *
 * Between true readings, at most 100 microseconds apart, the processor's cycle counter stands in.
 * So no error adds up, even where that counter differs between cores or changes its rate. A reading
 * can be a few nanoseconds less than the one before. Signal-safe; one thread uses a clock.
 */
#ifndef EBS_QUICK_CLOCK_H
#define EBS_QUICK_CLOCK_H

#include "runtime/system/system.h"

/* Starts zeroed. */
struct quick_clock {
    uint64_t cycles, ns;             /* at the last true reading */
    uint64_t reach;                  /* in cycles; 0 while the rate is unknown */
    uint64_t rate;                   /* nanoseconds for 2^32 cycles */
    uint64_t first_cycles, first_ns; /* where the next measure of the rate starts */
};

static inline uint64_t read_cycles(void) {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t cycles = 0;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#endif
}

uint64_t quick_clock_set(struct quick_clock *clock);

static inline uint64_t quick_clock_ns(struct quick_clock *clock) {
    uint64_t passed = read_cycles() - clock->cycles;
    return __builtin_expect(passed < clock->reach, 1) ? clock->ns + (passed * clock->rate >> 32)
                                                      : quick_clock_set(clock);
}

#endif
