/* A program that traps floating-point exceptions, and looks at their flags. */
#include <TAU.h>
#include <fenv.h>
#include <math.h>

int main(void) {
    feenableexcept(FE_ALL_EXCEPT);
    TAU_TRIGGER_EVENT("extreme", 1e200);
    TAU_TRIGGER_EVENT("extreme", 1e-200);
    TAU_TRIGGER_EVENT("extreme", NAN);
    for (int i = 0; i < 100000; i++) {
        TAU_START("timer");
        TAU_STOP("timer");
    }
    return fetestexcept(FE_ALL_EXCEPT);
}
