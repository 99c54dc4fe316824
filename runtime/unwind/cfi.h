/* Call frame information: what .eh_frame says of an address. Signal-safe on any bytes. */
#ifndef EBS_CFI_H
#define EBS_CFI_H

#include "runtime/unwind/cursor.h"
#include "runtime/unwind/registers.h"

struct cfi_tables {
    struct byte_range header; /* .eh_frame_hdr */
    struct byte_range frames; /* readable memory that holds .eh_frame */
};

/* Where the caller's value of a register is. The CFA is the caller's stack pointer. */
enum cfi_how {
    CFI_UNCHANGED,
    CFI_UNDEFINED,
    CFI_AT_OFFSET,     /* stored at the CFA plus `operand` */
    CFI_IS_OFFSET,     /* the CFA plus `operand` */
    CFI_IS_REGISTER,   /* this frame's register `number` plus `operand` */
    CFI_AT_EXPRESSION, /* stored at the result of the `length` bytes at `operand` */
    CFI_IS_EXPRESSION,
};

struct cfi_rule {
    uint8_t how;
    uint16_t number;
    uint32_t length;
    uint64_t operand;
};

struct cfi_row {
    struct cfi_rule cfa; /* CFI_IS_REGISTER or CFI_IS_EXPRESSION, in sound data */
    struct cfi_rule registers[REGISTER_COUNT];
    struct cfi_rule plain_cfa; /* the last that was no expression; only the parser needs it */
    unsigned return_column;    /* below REGISTER_COUNT */
    bool is_signal_frame;      /* the caller was interrupted, so its pc is no return address */
};

static inline struct cursor cfi_expression(const struct cfi_rule *rule) {
    return (struct cursor){rule->operand, rule->operand + rule->length, false};
}

/* Where the header says that .eh_frame is, or 0. */
uintptr_t cfi_frames_address(struct byte_range header);

bool cfi_find_row(const struct cfi_tables *tables, uintptr_t address, struct cfi_row *row);

/* Recognises code that comes without CFI or with too little, such as PLT stubs. `code` is readable
 * and holds `address`. Leaves `row` alone if it fails. One for each architecture. */
bool cfi_row_for_known_code(struct byte_range code, uintptr_t address, struct cfi_row *row);

/* For an address in the vDSO that has no other row. */
bool cfi_row_for_vdso(uintptr_t address, struct cfi_row *row);

/* Corrects the mistakes that compilers and libc are known to make. One for each architecture. */
void cfi_mend_row(struct cfi_row *row);

#endif
