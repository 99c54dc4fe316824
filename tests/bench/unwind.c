/* Times the unwinding and encoding of a stack, beside libunwind's unw_backtrace(), which only
 * unwinds. The two take turns on the same kinds of stack.
 *
 *     unwind [DEPTH [SEED]]
 */
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/system/system.h"
#include "tests/unwind/support.h"

enum { KINDS = 64, ROUNDS = 51, CALLS = 2000, MAX_LEAF_FRAMES = 4 };
enum method { NOTHING, LIBUNWIND, EBS, METHODS };

static struct unwinder unwinder;
static struct encoder encoder;
static uint64_t block[EBS_MAX_BLOCK_LENGTH / 8];
static void *addresses[EBS_MAX_DEPTH];

static enum method method;
static uint64_t elapsed_ns, path, fresh_path, seed = 88172645463325252U;
static int first_fresh_level, depth_found;

static void record(uint64_t time_us, const struct stack *stack) {
    if (!encoder.block ||
        encoder.cursor + encoded_size_bound(stack->depth, 1) > (uint8_t *)block + sizeof block) {
        if (encoder.block) encoder_seal_block(&encoder);
        encoder_open_block(&encoder, block, &(struct ebs_block_header){.time_us = time_us});
    }
    encode_sample(&encoder, time_us, stack);
}

static __attribute__((noinline)) int measure(void) {
    uint64_t start = monotonic_ns();
    if (method == LIBUNWIND) {
        depth_found = unw_backtrace(addresses, EBS_MAX_DEPTH);
    } else if (method == EBS) {
        struct stack stack = unwind_frame(&unwinder, current_frame(), 0);
        record(start / NS_PER_US, &stack);
        depth_found = (int)stack.depth;
    }
    elapsed_ns = monotonic_ns() - start;
    return 0;
}

static int (*const functions[KINDS])(int);

/* A random way down through 64 functions, as in tests/workloads/stolen.c. */
static __attribute__((noinline)) int descend(int levels) {
    uint64_t choice = next_random(levels > first_fresh_level ? &path : &fresh_path);
    return levels > 0 ? functions[choice % KINDS](levels - 1) : measure();
}

#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EVERY(X)                                                                                   \
    EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5) EIGHT(X, 6) EIGHT(X, 7)
#define DEFINE(n)                                                                                  \
    static int function_##n(int levels) {                                                          \
        volatile char locals[16 + 0##n * 4];                                                       \
        locals[0] = 0;                                                                             \
        return descend(levels) + locals[0];                                                        \
    }
#define NAME(n) function_##n,
EVERY(DEFINE)
static int (*const functions[KINDS])(int) = {EVERY(NAME)};

enum shape { CHANGING, NEW_LEAVES, STEADY, SHAPES };

static int ascending(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

/* The mean, less the slowest 1%: those calls were interrupted. */
static __attribute__((noinline)) double time_calls(enum shape shape, int levels) {
    static double times[CALLS];
    for (int i = 0; i < CALLS; i++) {
        int leaves =
            shape == NEW_LEAVES ? 1 + (int)(next_random(&fresh_path) % MAX_LEAF_FRAMES) : 0;
        first_fresh_level = shape == CHANGING ? levels : leaves;
        path = seed;
        descend(shape == NEW_LEAVES ? levels - MAX_LEAF_FRAMES / 2 + leaves : levels);
        times[i] = (double)elapsed_ns;
    }
    median(times, CALLS);
    int kept = CALLS - CALLS / 100;
    double sum = 0;
    for (int i = 0; i < kept; i++) sum += times[i];
    return sum / kept;
}

static int depth_seen_by(enum method which, int levels) {
    method = which;
    time_calls(STEADY, levels);
    return depth_found;
}

int main(int argc, char **argv) {
    static const char *const names[SHAPES] = {"changing", "new leaves", "steady"};
    int depth = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 32;
    if (argc > 2) seed = mix_bits(strtoull(argv[2], NULL, 10)) | 1;
    fresh_path = ~seed;
    prepare_main_thread(&unwinder);
    int levels = depth - depth_seen_by(EBS, 0);
    if (levels < MAX_LEAF_FRAMES || depth > EBS_MAX_DEPTH - MAX_LEAF_FRAMES ||
        depth_seen_by(EBS, levels) != depth_seen_by(LIBUNWIND, levels)) {
        fprintf(stderr, "%s: the two unwinders do not both see %d frames\n", argv[0], depth);
        return 1;
    }
    printf("%d frames %14s %14s %9s\n", depth, "ebs", "unw_backtrace", "speed-up");
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        double ns[METHODS][ROUNDS] = {0}, ratios[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            for (method = NOTHING; method < METHODS; method++)
                ns[method][round] = time_calls(shape, levels) - (method ? ns[NOTHING][round] : 0);
            ratios[round] = ns[LIBUNWIND][round] / ns[EBS][round];
        }
        printf("%-10s %10.0f ns %11.0f ns %8.2fx\n", names[shape], median(ns[EBS], ROUNDS),
               median(ns[LIBUNWIND], ROUNDS), median(ratios, ROUNDS));
    }
    return 0;
}
