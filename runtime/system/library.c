#include "runtime/system/library.h"

#include <dlfcn.h>
#include <stddef.h>

#ifdef EBS_STATIC

void *library_open(const char *name __attribute__((unused))) { return NULL; }

void *library_if_loaded(const char *name __attribute__((unused))) { return NULL; }

void *library_symbol(void *library __attribute__((unused)),
                     const char *name __attribute__((unused))) {
    return NULL;
}

#else

/* The program's next dlerror() must not report our failure. */
static void *without_error(void *result) {
    if (!result) dlerror();
    return result;
}

void *library_open(const char *name) { return without_error(dlopen(name, RTLD_NOW | RTLD_LOCAL)); }

void *library_if_loaded(const char *name) {
    return without_error(dlopen(name, RTLD_LAZY | RTLD_NOLOAD));
}

void *library_symbol(void *library, const char *name) {
    return without_error(dlsym(library ? library : RTLD_DEFAULT, name));
}

#endif
