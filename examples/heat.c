/* Heat spreads over a plate, on two threads: something to sample. */
#include <pthread.h>
#include <stdio.h>

enum { SIZE = 1024, STEPS = 400, THREADS = 2, ROWS = (SIZE - 2) / THREADS };

static double plates[2][SIZE][SIZE], heat[THREADS];
static pthread_barrier_t barrier;

static __attribute__((noinline)) void relax(double to[][SIZE], double from[][SIZE], int first) {
    for (int y = first; y < first + ROWS; y++)
        for (int x = 1; x < SIZE - 1; x++)
            to[y][x] = (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]) / 4;
}

/* It walks down the columns, against the order of memory. */
static __attribute__((noinline)) double total_heat(double plate[][SIZE], int first) {
    double sum = 0;
    for (int x = 0; x < SIZE; x++)
        for (int y = first; y < first + ROWS; y++) sum += plate[y][x];
    return sum;
}

static void *simulate(void *result) {
    int first = 1 + (int)((double *)result - heat) * ROWS;
    for (int step = 0; step < STEPS; step++) {
        relax(plates[(step + 1) % 2], plates[step % 2], first);
        pthread_barrier_wait(&barrier);
        *(double *)result = total_heat(plates[(step + 1) % 2], first);
    }
    return NULL;
}

int main(void) {
    for (int x = 0; x < SIZE; x++) plates[0][0][x] = plates[1][0][x] = 100;
    pthread_t helper;
    pthread_barrier_init(&barrier, NULL, THREADS);
    pthread_create(&helper, NULL, simulate, &heat[1]);
    simulate(&heat[0]);
    pthread_join(helper, NULL);
    printf("heat after %d steps: %.1f\n", STEPS, heat[0] + heat[1]);
}
