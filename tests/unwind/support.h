/* What a program needs in order to use the unwinder without the rest of the runtime. */
#ifndef EBS_TESTS_UNWIND_SUPPORT_H
#define EBS_TESTS_UNWIND_SUPPORT_H

#include "runtime/unwind/unwind.h"

/* The lines that the runtime would have written to its map file, as far as they fit. */
extern char map_lines[];

/* Each sets `unwinder` up as the runtime would. The second is for a thread's start function. */
void prepare_main_thread(struct unwinder *unwinder);
void prepare_thread(struct unwinder *unwinder, void *frame_address);

/* EBS_FRAME_CUT, EBS_FRAME_LIMITED, or 0 for a whole stack. */
static inline uint64_t marker_of(struct stack stack) {
    uint64_t last = stack.frames[stack.depth - 1];
    return last <= EBS_FRAME_LIMITED ? last : 0;
}

/* The same numbers on every machine. `state` must not be 0. */
static inline uint64_t next_random(uint64_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    return *state ^= *state << 17;
}

#endif
