/* Prints the resident KiB, divided by 32: with one thread, with 32 more that have filled their
 * windows, and after as much again. Then the microseconds of CPU that a blocked thread uses. */
#include "tests/hazards/work.h"

enum { THREADS = 32 };

static pthread_barrier_t barrier;

static long resident_kib(void) {
    char line[256];
    long kib = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "Rss:", 4) == 0) kib = strtol(line + 4, NULL, 10);
    fclose(file);
    return kib;
}

/* Each call takes another path, so that samples are large. */
static KEEP unsigned wander(unsigned depth, unsigned path) {
    volatile unsigned local = 0;
    if (!depth) return spin(20000), local;
    path = path * 1664525 + 1013904223;
    if (path >> 31) return wander(depth - 1, path) + local;
    return wander(depth - 1, path) ^ local;
}

static void *worker(void *unused) {
    for (unsigned round = 0, path = 0; round < 2; round++) {
        for (double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + 50;
             clock_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
            wander(600, path++);
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    work(20);
    printf("%ld ", resident_kib() / THREADS);
    for (int i = 0; i < THREADS; i++) threads[i] = start_thread(worker, NULL);
    for (int round = 0; round < 2; round++) {
        pthread_barrier_wait(&barrier);
        printf("%ld ", resident_kib() / THREADS);
        if (round == 0) pthread_barrier_wait(&barrier);
    }
    clockid_t clock = 0;
    usleep(100000);
    pthread_getcpuclockid(threads[0], &clock);
    double before = clock_ms(clock);
    usleep(200000);
    printf("%.0f\n", (clock_ms(clock) - before) * 1000);
}
