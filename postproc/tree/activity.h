/* What a thread was doing, as its stack tells. */
#ifndef EBS_ACTIVITY_H
#define EBS_ACTIVITY_H

#include "postproc/tree/profile.h"

/* Time inside MPI, OpenMP and CUDA counts for them whether the thread spins or sleeps. */
enum thread_activity {
    ACTIVITY_WORK,
    ACTIVITY_MPI,
    ACTIVITY_OPENMP, /* in the runtime itself; the body of a region is work */
    ACTIVITY_CUDA,
    ACTIVITY_BLOCKED, /* off the CPU, outside those libraries */
    ACTIVITY_IDLE,    /* off the CPU, in a thread that MPI, CUDA or BLAS started for itself */
    ACTIVITY_COUNT,
};

extern const char *const ACTIVITY_NAMES[ACTIVITY_COUNT];

/* An enum thread_activity for each of the profile's stacks. The caller frees it. */
uint8_t *stack_activities(const struct profile *profile);

static inline bool stack_is_blocked(const struct profile *profile, uint32_t stack) {
    return profile->stacks.nodes[stack].label == MARK_BLOCKED;
}

#endif
