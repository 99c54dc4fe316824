/* A plug-in with OpenMP constructs outside any region, which end their functions, and so become
 * jumps. */
#include <stdio.h>

static volatile int sink;

#ifdef REGION
void plugin_run(double ms) {
    int sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
    for (int i = 0; i < 100; i++) sum += i + sink;
    printf("%d %g\n", sum, ms);
}
#else
void plugin_run(double ms) {
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 9; i++) sink = i + (int)ms;
}
#endif
