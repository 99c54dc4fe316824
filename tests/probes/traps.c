/* A program that traps floating-point exceptions, and looks at their flags. */
#include <TAU.h>
#include <fenv.h>
#include <math.h>

int main(void) {
    enum { WATCHED = FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID };
    feenableexcept(WATCHED);
    TAU_TRIGGER_EVENT("extreme", 1e200);
    TAU_TRIGGER_EVENT("extreme", 1e-200);
    TAU_TRIGGER_EVENT("extreme", NAN);
    return fetestexcept(WATCHED);
}
