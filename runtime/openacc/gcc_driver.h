/* libgomp reports neither the program's transfers nor its waits. Its plug-in for NVIDIA GPUs calls
 * CUDA's driver through a table that it exports, so we put ourselves into that. */
#ifndef EBS_OPENACC_GCC_DRIVER_H
#define EBS_OPENACC_GCC_DRIVER_H

#include <stdbool.h>

/* Returns false if no such table is filled yet. One thread at a time may call it. */
bool gcc_driver_watch(void);

#endif
