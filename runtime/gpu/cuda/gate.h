/* Holds launches back while sampling stops. CUPTI can deadlock if a launch meets that, and it waits
 * for running kernels, which may themselves be waiting for a launch. */
#ifndef EBS_CUDA_GATE_H
#define EBS_CUDA_GATE_H

#include <stdbool.h>

/* Once, before the gate is closed. It takes some milliseconds itself. */
void gate_prepare(void);

/* Around each launch. Leave only if entering succeeded. */
bool gate_enter(void);
void gate_leave(void);

/* Fails if another thread keeps it closed for that long. Calls may still be under way. */
bool gate_close(unsigned patience_ms);

/* After that: whether they all end in that time. */
bool gate_wait_for_calls(unsigned patience_ms);

/* Succeeds, with the gate closed, if all calls and their operations finish in that time. */
bool gate_close_when_idle(unsigned patience_ms);

/* Whether this thread has closed it. */
bool gate_is_mine(void);

void gate_open(void);

#endif
