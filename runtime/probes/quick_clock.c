#include "runtime/probes/quick_clock.h"

enum { REACH_NS = 100 * NS_PER_US, MIN_MEASURE_NS = 2 * NS_PER_MS, MAX_READING_CYCLES = 1000 };

uint64_t quick_clock_set(struct quick_clock *clock) {
    uint64_t before = read_cycles(), ns = monotonic_ns(), length = read_cycles() - before;
    if (length > MAX_READING_CYCLES) return ns; /* interrupted, so it is not known when it was */
    clock->cycles = before + length / 2;
    clock->ns = ns;
    if (ns - clock->first_ns < MIN_MEASURE_NS) return ns;

    double rate =
        (double)(ns - clock->first_ns) / (double)(clock->cycles - clock->first_cycles + 1);
    uint64_t before_rate = clock->rate;
    clock->rate = (uint64_t)(rate * 0x1p32);
    /* Two measures in a row must agree. */
    bool is_steady =
        excess(clock->rate, before_rate) + excess(before_rate, clock->rate) < before_rate / 1000;
    clock->reach = is_steady ? (uint64_t)(REACH_NS / rate) : 0;
    clock->first_cycles = clock->cycles;
    clock->first_ns = ns;
    return ns;
}
