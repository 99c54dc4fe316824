#ifndef EBS_TESTS_PLUGINS_H
#define EBS_TESTS_PLUGINS_H

#include <dlfcn.h>

#include "tests/hazards/work.h"

/* Loads a library, calls its plugin_run(), and unloads it. Returns where that function was. */
static inline void *run_plugin(const char *path, double ms) {
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    void *function = dlsym(library, "plugin_run");
    ((void (*)(double))function)(ms);
    CHECK(dlclose(library) == 0);
    return function;
}

#endif
