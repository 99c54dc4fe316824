/* How the runtime gets between the program and libc: by interposition in libebs.so, and by the
 * linker's --wrap in libebs.a. The files here are compiled once for each.
 *
 *     WRAPPER(int, close, int descriptor) { return REAL(close)(descriptor); }
 *
 * A wrapper may run before the runtime has started, in a signal handler, or in the child of a
 * vfork. It must leave errno as the real function does.
 */
#ifndef EBS_WRAP_H
#define EBS_WRAP_H

#include <errno.h>

#define EXPORT __attribute__((visibility("default")))

#ifdef EBS_STATIC

#define WRAPPER(result, name, ...)                                                                 \
    EXPORT result wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                               \
    extern __typeof__(wrap_##name) real_##name __asm__("__real_" #name);                           \
    result wrap_##name(__VA_ARGS__)

#define REAL(name) (&real_##name)

#else

#include "runtime/wrappers/dynamic.h"

static inline void *real_function(void *_Atomic *address, const char *name) {
    void *known = *address;
    if (__builtin_expect(!known, 0)) {
        known = next_definition(name);
        *address = known;
    }
    return known;
}

#define WRAPPER(result, name, ...)                                                                 \
    EXPORT result wrap_##name(__VA_ARGS__) __asm__(#name);                                         \
    static void *_Atomic real_##name __attribute__((unused));                                      \
    result wrap_##name(__VA_ARGS__)

#define REAL(name) ((__typeof__(&wrap_##name))real_function(&real_##name, #name))

#endif

/* On both architectures a function's first six integer or pointer arguments, and its result, are
 * in registers. So one signature passes on the calls that we need not look into. */
#define ANY_PARAMETERS long a, long b, long c, long d, long e, long f
#define ANY_ARGUMENTS a, b, c, d, e, f

/* Turns the kernel's result into libc's. */
static inline long with_errno(long result) {
    enum { MAX_ERROR = 4095 };
    if (result >= 0 || result < -MAX_ERROR) return result;
    errno = (int)-result;
    return -1;
}

extern _Atomic unsigned dlclose_calls;

#endif
