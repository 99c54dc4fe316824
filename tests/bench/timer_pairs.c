/* Prints the CPU nanoseconds of a start and a stop: by a handle, and by name. */
#include <TAU.h>

#include "tests/hazards/work.h"

int main(int argc, char **argv) {
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    TAU_PROFILE_INIT(argc, argv);
    TAU_PROFILE_SET_NODE(0);
    TAU_PROFILE_TIMER(timer, "by handle", "", TAU_USER);
    TAU_START("outer");
    double start = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < count; i++) {
        TAU_PROFILE_START(timer);
        TAU_PROFILE_STOP(timer);
    }
    double middle = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < count; i++) {
        TAU_START("exchange halos");
        TAU_STOP("exchange halos");
    }
    double end = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    TAU_STOP("outer");
    printf("%f %f\n", (middle - start) * 1e6 / (double)count, (end - middle) * 1e6 / (double)count);
    return 0;
}
