/* OpenACC as people write it, well and badly. The tests find lines by the names in comments. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

#define STEP __attribute__((noinline, optimize("no-optimize-sibling-calls"))) static void

enum { N = 1 << 20, ROUNDS = 10 };

float field[N], resident[N];

STEP copies_each_time(void) {
#pragma acc parallel loop /* careless */
    for (int i = 0; i < N; i++) field[i] += 1;
}

STEP keeps_data(void) {
#pragma acc enter data copyin(resident) /* enter */
    for (int round = 0; round < ROUNDS; round++) {
#pragma acc parallel loop present(resident) /* careful */
        for (int i = 0; i < N; i++) resident[i] += 2;
    }
#pragma acc exit data copyout(resident) /* exit */
}

STEP overlaps(float *heap) {
    acc_copyin(heap, N * sizeof *heap); /* call */
    for (int round = 0; round < 3; round++) {
#pragma acc parallel loop present(heap [0:N]) async(1) /* queued */
        for (int i = 0; i < N; i++) heap[i] += 3;
#pragma acc update self(heap [0:N / 2]) async(1) /* update */
#pragma acc wait(1)                              /* wait */
    }
    acc_delete(heap, N * sizeof *heap);
}

int main(void) {
    float *heap = calloc(N, sizeof *heap);
    for (int round = 0; round < ROUNDS; round++) copies_each_time();
    keeps_data();
    overlaps(heap);
    printf("%g %g %g\n", field[N - 1], resident[N - 1], heap[0]);
    free(heap);
    return 0;
}
