/* libc, libm, the vDSO, PLT stubs, the loader's lazy binding, and signal handlers. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "tests/unwind/interrupts.h"

static volatile double number = 1.5;
static char text[600];

static int ascending(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }

static void use_strings(int round) {
    char *words[] = {"pear", "apple", "fig", text};
    snprintf(text, sizeof text, "%d %g %s", round, number, words[round % 3]);
    qsort(words, 4, sizeof *words, ascending);
    number = strtod(text, NULL);
    memmove(text + 1, text, round * 37 % 500);
    void *volatile memory = calloc(1, 1 + round * 997 % 5000);
    free(realloc(memory, 6000));
}

static void use_clocks(void) {
    struct timespec now;
    struct timeval day;
    clock_gettime(CLOCK_MONOTONIC, &now);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    gettimeofday(&day, NULL);
    number = (double)(time(NULL) % 7);
}

static void use_mathematics(void) {
    number =
        sin(number) + pow(number + 2, 1.7) + log(number + 2) + exp(-number) + lgamma(number + 3);
}

static void send(int signal) { syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), signal); }

static void on_signal(int signal) {
    interrupts_continue();
    for (int i = 0; i < 3; i++) use_mathematics();
    if (signal == SIGUSR1) send(SIGUSR2);
}

/* The second comes inside the handler of the first. Either may move to the alternate stack. */
static void use_signals(int round) {
    for (int i = 0; i < 2; i++) {
        struct sigaction action = {.sa_handler = on_signal,
                                   .sa_flags = round >> i & 1 ? SA_ONSTACK : 0};
        sigaction(i ? SIGUSR2 : SIGUSR1, &action, NULL);
    }
    send(SIGUSR1);
}

void workload(int round) {
    use_strings(round);
    use_clocks();
    use_signals(round);
}
