/* One word of rule for each address, cached for all threads. Signal-safe. */
#ifndef EBS_RULE_H
#define EBS_RULE_H

#include "runtime/unwind/cfi.h"
#include "runtime/unwind/stack_memory.h"

enum rule_kind {
    RULE_ORDINARY,  /* the caller's frame follows from the offsets */
    RULE_LEAF,      /* the same, but the return address is in the link register, not in the slot */
    RULE_REALIGNED, /* the CFA is stored `slot` bytes below fp, and fp is saved at fp */
    RULE_COMPLEX,   /* it takes the whole row, and perhaps any register */
    RULE_OUTERMOST,
    RULE_NO_CFI,
    RULE_NO_MODULE, /* the address is not code; never cached */
};

/* The slot is where the return address is stored. */
union rule {
    struct {
        uint32_t slot; /* bytes above sp, or fp */
        uint32_t kind : 3;
        uint32_t hidden : 1; /* the runtime's own code, or none */
        uint32_t from_fp : 1;
        uint32_t cfa_above_slot : 21; /* words */
        uint32_t fp_below_slot : 6;   /* words; 0 if fp is not saved */
    };
    uint64_t word;
};

/* Rules are valid for one epoch of the modules, so an address and this make a rule's key. */
static inline uint64_t rule_salt(uint32_t module_epoch) {
    return (module_epoch + (uint64_t)1) * 0x9e3779b97f4a7c15U;
}

/* Pairs of a rule and a check. Threads write them without a lock, each word in one access; the
 * check tells a reader that the two belong together. */
enum { RULE_CACHE_BITS = 13, RULE_CACHE_SIZE = 1 << RULE_CACHE_BITS };
extern uint64_t rule_cache[2 * RULE_CACHE_SIZE] __attribute__((visibility("hidden")));

/* Each step of a walk waits for this, so it only masks the address. */
static inline size_t rule_place_of(uintptr_t address) {
    return (address & (RULE_CACHE_SIZE - 1) * SHORTEST_CALL) / (SHORTEST_CALL / 2);
}

static inline uint64_t rule_check(uint64_t key, union rule rule) {
    return key ^ rule.word * 0xbf58476d1ce4e5b9U;
}

static inline bool rule_read(const uint64_t *cache, size_t place, uint64_t key, union rule *rule) {
    rule->word = cache[place];
    /* One load, as if atomic; gcc computes an atomic load's address in steps of its own. */
    __asm__("" : "+r"(rule->word));
    return cache[place + 1] == rule_check(key, *rule);
}

union rule rule_for_missed(uintptr_t address, uint64_t salt);

static inline union rule rule_for(uintptr_t address, uint64_t salt) {
    union rule rule;
    bool hit = rule_read(rule_cache, rule_place_of(address), address ^ salt, &rule);
    return __builtin_expect(hit, 1) ? rule : rule_for_missed(address, salt);
}

/* The whole row, uncached. Returns RULE_COMPLEX if there is one, or else why not. */
enum rule_kind row_for(uintptr_t address, struct cfi_row *row);

/* The shortest rule that says the same as `row`. */
union rule rule_from_row(const struct cfi_row *row);

/* Turns a frame into its caller's, by a rule of a kind before RULE_COMPLEX. */
bool rule_step(union rule rule, struct stack_memory *memory, struct frame *frame);

/* The same, for the usual rule and memory inside `window`. Otherwise it fails, and does nothing. */
static inline __attribute__((always_inline)) bool
rule_step_quickly(union rule rule, struct byte_range window, struct frame *frame) {
    const union rule flags = {.kind = 7, .hidden = 1, .from_fp = 1}, from_fp = {.from_fp = 1};
    uintptr_t base = frame->sp;
    /* A branch, as a conditional move would make each step wait for the last one's fp. */
    if (__builtin_expect((rule.word & flags.word) != 0, 0)) {
        if ((rule.word & flags.word) != from_fp.word) return false;
        base = frame->fp;
    }
    uintptr_t slot = base + rule.slot, fp_slot = slot - (uint64_t)rule.fp_below_slot * WORD_SIZE;
    if (slot > window.end - WORD_SIZE || (intptr_t)fp_slot < (intptr_t)window.start) return false;
    uintptr_t saved_fp = load_word(fp_slot);
    frame->pc = strip_return_address(load_word(slot)) - 1;
    frame->sp = slot + (uint64_t)rule.cfa_above_slot * WORD_SIZE;
    frame->fp = fp_slot != slot ? saved_fp : frame->fp;
    return true;
}

/* Says which code is the runtime's own. Call before any rule is made. */
void rules_hide(struct byte_range code);
bool is_runtime_code(uintptr_t address);

#endif
