/* Why a sampled warp was not making progress. */
#ifndef EBS_GPU_STALLS_H
#define EBS_GPU_STALLS_H

/* The short name within one of CUPTI's. NULL for a count that is no reason of its own: each
 * "_not_issued" one is a part of the reason of the same name, and must not be added to it. */
const char *stall_name(const char *recorded);

/* A few plain words for a short name. */
const char *stall_meaning(const char *name);

#endif
