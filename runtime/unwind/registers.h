/* The registers of a frame, by DWARF number. */
#ifndef EBS_REGISTERS_H
#define EBS_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* The few that nearly every frame can be unwound from. */
struct frame {
    uintptr_t pc, sp, fp, link;
};

#ifdef __x86_64__
#include "runtime/unwind/x86_64.h"
#else
#include "runtime/unwind/aarch64.h"
#endif

struct registers {
    uintptr_t value[REGISTER_COUNT];
    uint64_t known; /* a bit for each */
};

static inline bool register_get(const struct registers *registers, uint64_t number,
                                uintptr_t *value) {
    if (number >= REGISTER_COUNT || !(registers->known >> number & 1)) return false;
    *value = registers->value[number];
    return true;
}

static inline void register_set(struct registers *registers, unsigned number, uintptr_t value) {
    registers->value[number] = value;
    registers->known |= (uint64_t)1 << number;
}

#endif
