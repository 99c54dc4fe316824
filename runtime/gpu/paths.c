#include "runtime/gpu/paths.h"

#include "runtime/probes/probes.h"
#include "runtime/process/modules.h"

enum { SETS = 8192, WAYS = 2, NUMBER_BITS = 28 };

/* An entry is the top of a stack's digest, above its number. One that is pushed out gets a new
 * number when it comes again. */
static _Atomic uint64_t known[SETS][WAYS];
static _Atomic uint64_t last_number;

uint64_t path_number(struct thread *thread, const struct stack *stack, uint64_t time_us) {
    uint64_t digest = module_epoch;
    struct stack whole =
        probes_are_in_use(thread) ? probes_in_context(thread, *stack, time_us, false) : *stack;
    for (size_t i = 0; i < whole.depth; i++)
        digest = ((digest << 23 | digest >> 41) ^ whole.frames[i]) * 0x9e3779b97f4a7c15U;
    digest = mix_bits(digest);
    _Atomic uint64_t *set = known[digest % SETS];
    uint64_t mask = ((uint64_t)1 << NUMBER_BITS) - 1, check = digest & ~mask;
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t entry = set[way];
        if (entry && (entry & ~mask) == check) return entry & mask;
    }
    uint64_t number = ++last_number;
    if (!thread_add_record(thread, RECORD(EBS_RECORD_GPU_PATH, time_us, number), stack)) return 0;
    if (number <= mask) set[1] = atomic_exchange(&set[0], check | number);
    return number;
}
