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

/* Succeeds, with the gate closed, if all launches and operations finish in that time. */
bool gate_close(unsigned patience_ms);

/* The same, but operations may still be running. It first waits for the gate to open, as a launch
 * would, and fails in the thread that has closed it. */
bool gate_close_alone(unsigned patience_ms);

void gate_open(void);

#endif
