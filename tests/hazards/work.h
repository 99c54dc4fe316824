/* What the hazard programs share. A program prints only what must not differ under sampling. */
#ifndef EBS_TESTS_WORK_H
#define EBS_TESTS_WORK_H

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("line %d: %s failed, errno %d\n", __LINE__, #condition, errno);                 \
            fflush(stdout);                                                                        \
            _exit(99);                                                                             \
        }                                                                                          \
    } while (0)

#define KEEP __attribute__((noinline, unused))
#define NO_TAIL_CALL() __asm__ volatile("")

static inline double clock_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) void spin(long steps) {
    for (volatile long i = 0; i < steps; i = i + 1) continue;
}

static inline __attribute__((always_inline)) void burn(double ms) {
    double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + ms;
    do spin(20000);
    while (clock_ms(CLOCK_THREAD_CPUTIME_ID) < end);
}

/* Defines a function that uses `ms` of CPU time. Its line keeps it from being merged with another.
 */
#define WORK_FUNCTION(name)                                                                        \
    KEEP void name(double ms) {                                                                    \
        burn(ms);                                                                                  \
        spin(__LINE__);                                                                            \
    }

#ifdef __cplusplus
extern "C" {
#endif
static WORK_FUNCTION(work)
#ifdef __cplusplus
}
#endif

static KEEP void *work_100_ms(void *unused) {
    work(100);
    return unused;
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

/* For programs whose first argument picks a case. */
#define CASE(name) if (argc > 1 && strcmp(argv[1], name) == 0)

#endif
