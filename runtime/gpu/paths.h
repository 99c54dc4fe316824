/* Numbers the stacks that launch GPU work. A program launches from the same few again and again,
 * and writing each once makes a launch cheaper and its record a fraction of the size. */
#ifndef EBS_GPU_PATHS_H
#define EBS_GPU_PATHS_H

#include "runtime/process/thread.h"

/* Writes the stack to the thread's file if it is new. Needs the thread's lock. 0 if it is lost. */
uint64_t path_number(struct thread *thread, const struct stack *stack, uint64_t time_us);

#endif
