/* What a launcher's variables say of this process. */
#ifndef EBS_LAUNCHER_H
#define EBS_LAUNCHER_H

#include <stdbool.h>

struct launched_task {
    unsigned number;
    unsigned count; /* 1 without a launcher; 0 if it does not say */
    bool has_mpi;   /* it can tell MPI of the other tasks */
};

struct launched_task launched_task(void);

#endif
