/* One small rule for each address, cached for all threads. Signal-safe. */
#ifndef EBS_RULE_H
#define EBS_RULE_H

#include "runtime/unwind/cfi.h"

enum rule_kind {
    RULE_ORDINARY,  /* the caller's frame follows from the offsets */
    RULE_LEAF,      /* the same, but the return address is in the link register */
    RULE_REALIGNED, /* the CFA is stored at fp + cfa, and the return address is relative to it */
    RULE_COMPLEX,   /* it takes the whole row, and perhaps any register */
    RULE_OUTERMOST,
    RULE_NO_CFI,
    RULE_NO_MODULE, /* the address is not code; never cached */
};

struct rule {
    int32_t return_address, cfa, saved_fp; /* offsets from sp, or from fp */
    uint8_t kind;
    bool from_fp, saves_fp;
    bool shown; /* false in the runtime's own code */
};

union packed_rule {
    struct rule rule;
    uint64_t words[2];
};

/* Threads write entries without a lock; `check` tells a reader that its copy is whole. */
struct rule_entry {
    uint64_t check, words[2], padding;
};

enum { RULE_SET_BITS = 12, RULE_WAYS = 2 };
extern struct rule_entry rule_cache[1 << RULE_SET_BITS][RULE_WAYS];

/* Rules are valid for one epoch of the modules. */
static inline uint64_t rule_salt(uint32_t module_epoch) {
    return (module_epoch + (uint64_t)1) * 0x9e3779b97f4a7c15U;
}

static inline struct rule_entry *rule_set_of(uintptr_t address) {
    return rule_cache[(uint32_t)address * 0x9e3779b1U >> (32 - RULE_SET_BITS)];
}

static inline uint64_t rule_check(uint64_t key, union packed_rule packed) {
    return key ^ packed.words[0] ^ packed.words[1] * 0xbf58476d1ce4e5b9U;
}

static inline bool rule_entry_read(const struct rule_entry *entry, uint64_t key,
                                   union packed_rule *packed) {
    packed->words[0] = __atomic_load_n(&entry->words[0], __ATOMIC_RELAXED);
    packed->words[1] = __atomic_load_n(&entry->words[1], __ATOMIC_RELAXED);
    return __atomic_load_n(&entry->check, __ATOMIC_RELAXED) == rule_check(key, *packed);
}

union packed_rule rule_for_missed(uintptr_t address, uint64_t salt);

static inline struct rule rule_for(uintptr_t address, uint64_t salt) {
    union packed_rule packed;
    if (__builtin_expect(!rule_entry_read(rule_set_of(address), address ^ salt, &packed), 0))
        packed = rule_for_missed(address, salt);
    return packed.rule;
}

/* The whole row, uncached. Returns RULE_COMPLEX if there is one, or else why not. */
enum rule_kind row_for(uintptr_t address, struct cfi_row *row);

/* Says which code is the runtime's own. Call before any rule is made. */
void rules_hide(struct byte_range code);
bool is_runtime_code(uintptr_t address);

#endif
