/* Reads the OpenACC records of a run's threads. */
#ifndef EBS_ACC_READER_H
#define EBS_ACC_READER_H

#include "postproc/openacc/acc_profile.h"

/* Adds the operations and threads of the one process that has the `count` threads from `first`.
 * Operations have whole stacks, and only the names that the OpenACC runtime gave. */
void acc_read_process(struct acc_profile *acc, const struct thread *first, size_t count,
                      bool keeps_times);

#endif
