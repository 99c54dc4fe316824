#include "runtime/probes/quick_clock.h"

enum { REACH_NS = 100 * NS_PER_US, MIN_MEASURE_NS = 2 * NS_PER_MS, MAX_READING_CYCLES = 1000 };

uint64_t quick_clock_set(struct quick_clock *clock) {
    uint64_t before = read_cycles(), ns = monotonic_ns(), length = read_cycles() - before;
    if (length > MAX_READING_CYCLES) return ns; /* interrupted, so it is not known when it was */
    clock->cycles = before + length / 2;
    clock->ns = ns;
    if (ns - clock->first_ns < MIN_MEASURE_NS) return ns;

    /* In integers, which raise none of the program's floating-point flags. */
    uint64_t passed_ns = ns - clock->first_ns, cycles = clock->cycles - clock->first_cycles;
    for (; passed_ns >> 32; passed_ns /= 2) cycles /= 2;
    uint64_t before_rate = clock->rate;
    clock->rate = (passed_ns << 32) / (cycles + 1);
    /* Two measures in a row must agree. */
    bool is_steady =
        excess(clock->rate, before_rate) + excess(before_rate, clock->rate) < before_rate / 1000;
    clock->reach = is_steady ? ((uint64_t)REACH_NS << 32) / clock->rate : 0;
    clock->first_cycles = clock->cycles;
    clock->first_ns = ns;
    return ns;
}
