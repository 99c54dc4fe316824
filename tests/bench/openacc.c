/* Microseconds for a tiny OpenACC region: on a GPU, with one upload and one download. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { N = 256 };

static float values[N];

static void run_regions(long count) {
    for (long round = 0; round < count; round++) {
#pragma acc parallel loop
        for (int i = 0; i < N; i++) values[i] += 1;
    }
}

int main(int argc, char **argv) {
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 2000;
    struct timespec start, end;
    run_regions(100);
    clock_gettime(CLOCK_MONOTONIC, &start);
    run_regions(count);
    clock_gettime(CLOCK_MONOTONIC, &end);
    double ns = (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
    printf("%.3f\n", ns / 1e3 / (double)count);
    return 0;
}
