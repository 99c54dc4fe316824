/* One of two threads works for `ms`, and the other for half of that and then waits: once at a
 * barrier, and once at the end of the region. It serves as a program and as a plug-in. */
#include "tests/hazards/work.h"

int omp_get_thread_num(void);

void plugin_run(double ms) {
    int sum = 0;
#pragma omp parallel num_threads(2)
    {
        work(omp_get_thread_num() ? ms : ms / 2);
#pragma omp barrier
        work(omp_get_thread_num() ? ms / 2 : ms);
#pragma omp critical
        sum += 1 + omp_get_thread_num();
    }
#pragma omp parallel for schedule(dynamic) num_threads(2)
    for (int i = 0; i < 100; i++) __atomic_fetch_add(&sum, i, __ATOMIC_RELAXED);
    printf("%d\n", sum);
}

int main(void) { plugin_run(100); }
