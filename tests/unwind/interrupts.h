/* Between the checker (check.c) and a program whose stacks it checks. */
#ifndef EBS_TESTS_UNWIND_INTERRUPTS_H
#define EBS_TESTS_UNWIND_INTERRUPTS_H

#include <stdbool.h>
#include <ucontext.h>

/* The program's. The checker calls it over and over, with `round` counting from 0. */
void workload(int round);

#ifdef __x86_64__
enum { INTERRUPTS_STEP = true };
#else
enum { INTERRUPTS_STEP = false };
#endif

/* Interrupts this thread at every instruction if INTERRUPTS_STEP, or else at random ones. */
void interrupts_start(void (*handler)(ucontext_t *context));
void interrupts_stop(void);

/* A signal handler of the program's calls this, in order to be interrupted too. */
void interrupts_continue(void);

#endif
