/* With -shared, an instrumented library. Else a program that is not, and opens it. */
#include <dlfcn.h>

#include "tests/hazards/work.h"

#ifdef PROFILING_ON
#include <TAU.h>

static void *solve(void *unused) {
    TAU_START("solve");
    work(50);
    TAU_STOP("solve");
    return unused;
}

void plugin_run(void) { pthread_join(start_thread(solve, NULL), NULL); }
#else
int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW | (argc > 2 ? RTLD_DEEPBIND : 0));
    CHECK(library);
    ((void (*)(void))dlsym(library, "plugin_run"))();
    return 0;
}
#endif
