#include <Profile/Profiler.h>
#include <string>

#include "tests/hazards/work.h"

static void throws() {
    TAU_PROFILE("throws", std::string("void ()"), TAU_USER);
    work(10);
    throw 1;
}

/* Its timers run before main() and after it. */
static struct global {
    global() { TAU_PROFILE("constructor", " ", TAU_DEFAULT); }
    ~global() { TAU_PROFILE("destructor", " ", TAU_DEFAULT); }
} instance;

int main() {
    TAU_PROFILE("main", "int ()", TAU_DEFAULT)
    for (int i = 0; i < 3; i++) {
        TAU_DYNAMIC_PROFILE(i ? "later" : "first", "", TAU_USER);
        try {
            throws();
        } catch (int) {
        }
    }
}
