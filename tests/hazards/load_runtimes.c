/* Loads one plug-in privately and then another for all to see, as Python packages do, each with
 * its own OpenMP runtime. */
#include "tests/hazards/plugins.h"

int main(int argc, char **argv) {
    CHECK(argc == 3);
    void *libraries[] = {dlopen(argv[1], RTLD_NOW), dlopen(argv[2], RTLD_NOW | RTLD_GLOBAL)};
    for (int i = 0; i < 2; i++) {
        CHECK(libraries[i]);
        ((void (*)(double))dlsym(libraries[i], "plugin_run"))(20);
    }
}
