/* Applies any CFI row, with all registers and DWARF expressions. Signal-safe; it cannot fault. */
#ifndef EBS_EVALUATE_H
#define EBS_EVALUATE_H

#include "runtime/unwind/cfi.h"
#include "runtime/unwind/stack_memory.h"

/* Turns a frame's registers into its caller's. Fails if that needs one that is not known. */
bool cfi_step(const struct cfi_row *row, struct stack_memory *memory, struct registers *registers);

/* Whether the CFA is stored at fp + *cfa_slot and the caller's fp at fp, as gcc realigns a frame.
 */
bool cfi_is_realigned(const struct cfi_row *row, uint64_t *cfa_slot);

#endif
