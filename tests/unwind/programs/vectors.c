/* Frames whose size depends on the length of the processor's SVE vectors. */
#include <arm_sve.h>

#include "tests/unwind/interrupts.h"

static volatile double sink;

static __attribute__((noinline)) void touch(svfloat64_t *vector) {
    for (int i = 0; i < 20; i++) sink = svaddv(svptrue_b64(), *vector);
}

static __attribute__((noinline)) void hold_vector(double value) {
    svfloat64_t vector = svdup_f64(value);
    touch(&vector);
    sink = svaddv(svptrue_b64(), vector);
}

void workload(int round) { hold_vector(round); }
