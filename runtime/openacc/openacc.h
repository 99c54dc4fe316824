/* Records OpenACC's regions, launches, waits and transfers, through its profiling interface. */
#ifndef EBS_OPENACC_H
#define EBS_OPENACC_H

/* Registers with the OpenACC runtime, now or when it loads. It is NULL in libebs.a. */
__attribute__((weak, visibility("hidden"))) void openacc_start(void);

#endif
