/* A library that does things in its constructor. With -DHELPER, one that it calls. */
#include <signal.h>

#include "tests/hazards/work.h"

void add_one(int *total);

#ifdef HELPER
void add_one(int *total) {
#pragma omp critical
    ++*total;
    NO_TAIL_CALL();
}
#else
static char stack[64 << 10];

static void on_signal(int number) {
    CHECK((size_t)((char *)&number - stack) < sizeof stack); /* NOLINT: only a failure is unsafe */
}

static __attribute__((constructor)) void prepare(void) {
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
#ifdef _OPENMP
    int total = 0;
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 2; i++)
        if (i) add_one(&total);
    CHECK(total == 1);
#endif
}

void plugin_run(double ms) {
    raise(SIGUSR1);
    work(ms);
}
#endif
