/* Programs of which only a part is to be recorded. */
#include <TAU.h>

#include "tests/hazards/work.h"

static WORK_FUNCTION(unwanted);

static KEEP void *sleeper(void *ms) {
    usleep((long)ms * 1000);
    NO_TAIL_CALL();
    return NULL;
}

static KEEP void until(double start, double ms) {
    while (clock_ms(CLOCK_MONOTONIC) < start + ms) spin(1000);
}

#define UNTIL_FUNCTION(name)                                                                       \
    static KEEP void name(double start, double ms) {                                               \
        until(start, ms);                                                                          \
        spin(__LINE__);                                                                            \
    }
UNTIL_FUNCTION(early);

UNTIL_FUNCTION(middle);

UNTIL_FUNCTION(late);

int main(int argc, char **argv) {
    double start = clock_ms(CLOCK_MONOTONIC);
    start_thread(sleeper, (void *)(argc > 2 ? strtol(argv[2], NULL, 10) : 100000));
    TAU_START("whole");
    CASE("pause") {
        work(50);
        double paused = clock_ms(CLOCK_MONOTONIC);
        TAU_SAMPLING_PAUSE();
        TAU_START("while paused");
        unwanted(100);
        usleep(200000);
        TAU_STOP("while paused");
        TAU_SAMPLING_RESUME();
        start += clock_ms(CLOCK_MONOTONIC) - paused;
        work(50);
    }
#ifdef PROFILING_ON
    CASE("suspend") {
        Tau_sampling_suspend(Tau_get_thread());
        unwanted(100);
        Tau_sampling_resume(Tau_get_thread());
        work(50);
    }
#endif
    CASE("window") {
        early(start, 100);
        middle(start, 700);
        late(start, 800);
    }
    TAU_STOP("whole");
    printf("%.0f\n", (clock_ms(CLOCK_MONOTONIC) - start) * 1e3);
    return 0;
}
