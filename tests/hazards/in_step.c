/* in_step MILLISECONDS: a loop of that period, locked to the clock, split one to three. */
#include "tests/hazards/work.h"

#define SPIN_UNTIL(name)                                                                           \
    static KEEP void name(double end) {                                                            \
        while (clock_ms(CLOCK_MONOTONIC) < end) spin(__LINE__);                                    \
    }
SPIN_UNTIL(quarter)
SPIN_UNTIL(three_quarters)

int main(int argc, char **argv) {
    CHECK(argc == 2);
    double period = strtod(argv[1], NULL), start = clock_ms(CLOCK_MONOTONIC);
    for (int i = 0; i < 1500; i++) {
        quarter(start + (i + 0.25) * period);
        three_quarters(start + (i + 1) * period);
    }
}
