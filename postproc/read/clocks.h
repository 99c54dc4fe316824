/* Puts a run's processes on one timeline: the Unix epoch, as each host's clock has it. */
#ifndef EBS_CLOCKS_H
#define EBS_CLOCKS_H

#include "postproc/read/runs.h"

/* Gives the processes that share a monotonic clock one offset to the epoch, so that neither a step
 * of the host's time nor a delay in reading it sets them apart. */
void clocks_align(struct run *run);

/* The number of hosts and how well their clocks agree, or NULL for one host. `doubtful` tells
 * whether some clock was not synchronized. The caller frees it. */
char *clocks_describe(const struct run *run, bool *doubtful);

#endif
