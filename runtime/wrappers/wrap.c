#include "runtime/wrappers/wrap.h"

#ifdef EBS_STATIC

void wrappers_resolve(void) {}
void wrappers_find_clock(void) {}

#else

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>

#include "runtime/system/library.h"
#include "runtime/system/system.h"
#include "runtime/system/text.h"

extern struct real_function __start_ebs_reals[] __attribute__((visibility("hidden")));
extern struct real_function __stop_ebs_reals[] __attribute__((visibility("hidden")));

void *real_function_find(struct real_function *function) {
    int saved_errno = errno;
    void *address = NULL;
#ifdef __x86_64__
    /* Before glibc 2.36, dlsym() may find the condition variables of 2002. */
    if (after_prefix(function->name, "pthread_cond_"))
        address = dlvsym(RTLD_NEXT, function->name, "GLIBC_2.3.2");
#endif
    if (!address) address = dlsym(RTLD_NEXT, function->name);
    if (!address) dlerror(); /* we are behind libc, and will not be called */
    errno = saved_errno;
    return function->address = address;
}

void wrappers_resolve(void) {
    for (struct real_function *function = __start_ebs_reals; function < __stop_ebs_reals;
         function++)
        real_function_address(function);
    openmp_resolve();
}

void wrappers_find_clock(void) {
    system_clock_gettime = library_symbol(library_open(LIBC_SO), "clock_gettime");
}

#endif
