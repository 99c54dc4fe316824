/* The shapes of frame that C compilers make. */
#include <alloca.h>
#include <stdarg.h>

#include "tests/unwind/interrupts.h"

#define APART __attribute__((noinline))

static volatile long sink;

static void keep(void *memory) { __asm__ volatile("" : : "r"(memory) : "memory"); }

static APART long leaf(long x) { return x * 3 + sink; }

static APART long leaf_with_locals(long x) {
    volatile long locals[6];
    for (int i = 0; i < 6; i++) locals[i] = x + i;
    return locals[x & 3];
}

static APART long many_registers(long x) {
    long a = leaf(x), b = leaf(a), c = leaf(b), d = leaf(c), e = leaf(d), f = leaf(e), g = leaf(f);
    return leaf_with_locals(x) + (a ^ b) + (c ^ d) + (e ^ f) + g;
}

static APART long shrink_wrapped(long x) { return x & 1 ? x : many_registers(x) + leaf(x); }

static APART long tail_call(long x) { return shrink_wrapped(x + 1); }

static APART long with_alloca(long x) {
    keep(alloca(16 + (x & 0xf0)));
    return tail_call(x) + 1;
}

static APART long with_array(long x) {
    char array[1 + (x & 63)];
    keep(array);
    return with_alloca(x) + 1;
}

static APART long realigned(long x) {
    _Alignas(128) volatile long block[8];
    block[0] = x;
    return with_array(x) + block[0];
}

/* gcc finds this one's CFA through an expression, and clang keeps a base register too. */
static APART long realigned_with_alloca(long a, long b, long c, long d, long e, long f, long g,
                                        long h, long i) {
    _Alignas(64) volatile long block[4];
    keep(alloca(16 + (a & 0x30)));
    block[0] = b + c + d + e + f;
    return realigned(a) + block[0] + g + h + i;
}

static APART long arguments_on_stack(long x) {
    return realigned_with_alloca(x, sink, 3, 4, 5, 6, sink, sink, x) + 1;
}

static APART long variadic(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    long sum = 0;
    while (count--) sum += leaf(va_arg(arguments, long));
    va_end(arguments);
    return sum;
}

static APART long large_frame(long x) {
    volatile char bytes[300000];
    bytes[0] = bytes[sizeof bytes - 1] = (char)x;
    return variadic(3, x, x + 1, x + 2) + bytes[0];
}

static APART __attribute__((cold)) long rarely(long x) { return leaf(x) + 1; }

static APART long with_cold_part(long x) {
    long kept = leaf(x);
    if (x % 3 == 0) kept += rarely(kept) * rarely(x);
    return kept + large_frame(x);
}

static long (*const choices[])(long) = {leaf, tail_call, realigned, arguments_on_stack,
                                        with_cold_part};

/* Through one call site to different callees, so that like stacks follow each other. */
static APART long recurse(long x, int depth) {
    if (depth == 0) return choices[x % 5](x);
    volatile long result = recurse(x, depth - 1);
    return result;
}

void workload(int round) { sink = recurse(round, round % 7) & 15; }
