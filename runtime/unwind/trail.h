/* The steps of a thread's previous walk. Signal-safe.
 *
 * In a walk, each step waits for the one before: for its return address, and then for the rule.
 * Steps that were recorded can be checked all at once, and the next walk ends where it meets one
 * that still holds.
 */
#ifndef EBS_TRAIL_H
#define EBS_TRAIL_H

#include "runtime/trace/format.h"
#include "runtime/unwind/rule.h"

/* The runtime's own frames are steps too. */
enum { MAX_STEPS = EBS_MAX_DEPTH + EBS_MAX_DEPTH / 8 };

struct step {
    uintptr_t pc, sp, fp;
    union rule rule;
};

/* All zeros is an empty one. */
struct trail {
    uint64_t salt; /* of its rules */
    size_t length;
    unsigned rests; /* walks to go without it, as it was of little use */
    /* Innermost first, at the end of the array. A new walk gathers its own at the front. */
    struct step steps[MAX_STEPS];
};

static inline struct step *trail_end(struct trail *trail) { return trail->steps + MAX_STEPS; }

/* The innermost step, at or above `sp`, from which a walk would now go just as it did before. With
 * none, the trail's end. */
struct step *trail_check(struct trail *trail, uint64_t salt, struct stack_memory *memory,
                         uintptr_t sp);

/* Makes the steps at the front, up to `new_end`, lead into those from `joined` on, which
 * may be the end. Until then, the trail is empty. */
void trail_join(struct trail *trail, const struct step *new_end, struct step *joined);

#endif
