/* Records OpenACC's regions, launches, waits and transfers, through its profiling interface. */
#ifndef EBS_OPENACC_H
#define EBS_OPENACC_H

#include <stdbool.h>

/* Registers with the OpenACC runtime, now or when it loads. It is NULL in libebs.a. */
__attribute__((weak, visibility("hidden"))) void openacc_start(void);

/* Whether a static program has loaded us, as its libgomp does for ACC_PROFLIB. We then have a
 * second libc, which learns of no fork and no exit. It too is NULL in libebs.a. */
__attribute__((weak, visibility("hidden"))) bool openacc_host_is_static(void);

#endif
