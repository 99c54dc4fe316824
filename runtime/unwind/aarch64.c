/* The aarch64 code that is known to come without sound CFI, and the size of vectors. */
#include "runtime/unwind/cfi.h"

#include <linux/prctl.h>
#include <signal.h>

#include "runtime/system/system.h"

struct instruction {
    uint32_t bits, mask;
};

#define EXACTLY(bits)                                                                              \
    { bits, UINT32_MAX }

/* mov x8, #__NR_rt_sigreturn; svc 0 */
static const struct instruction signal_return[] = {EXACTLY(0xd2801168), EXACTLY(0xd4000001)};

/* adrp x16, ...; ldr x17, [x16, ...]; add x16, x16, ...; br x17 */
static const struct instruction plt_entry[] = {{0x90000010, 0x9f00001f},
                                               {0xf9400211, 0xffc003ff},
                                               {0x91000210, 0xffc003ff},
                                               EXACTLY(0xd61f0220)};

/* adrp x16, ...; add x16, x16, ...; br x16: the linker's way to a distant target. */
static const struct instruction veneer[] = {
    {0x90000010, 0x9f00001f}, {0x91000210, 0xffc003ff}, EXACTLY(0xd61f0200)};

/* ldr x17, ...; ldr x18, ...; br x17: gcc puts it on the stack for a nested function. */
static const struct instruction trampoline[] = {
    {0x58000011, 0xff00001f}, {0x58000012, 0xff00001f}, EXACTLY(0xd61f0220)};

/* nop (or paciasp); stp x29, x30, [sp, -16]!; mov x29, sp: how _init and _fini start. A page fault
 * is likely there. */
static const struct instruction init_start[] = {
    {0xd503201f, 0xfffffcdf}, EXACTLY(0xa9bf7bfd), EXACTLY(0x910003fd)};

/* stp x29, x30, [sp, -16]!; mov x29, sp; blr x3; ldp x29, x30, [sp], 16: Python's perf trampoline.
 */
static const struct instruction python_trampoline[] = {EXACTLY(0xa9bf7bfd), EXACTLY(0x910003fd),
                                                       EXACTLY(0xd63f0060), EXACTLY(0xa8c17bfd)};

/* stp x16, x30, [sp, -16]!, which starts the resolver's entry, and the bti c before an entry. */
static const struct instruction plt_push[] = {EXACTLY(0xa9bf7bf0)};
static const struct instruction landing_pad[] = {EXACTLY(0xd503245f)};

static bool matches(struct byte_range code, uintptr_t address, const struct instruction *sequence,
                    size_t count) {
    struct cursor cursor = cursor_at(code, address);
    for (size_t i = 0; i < count; i++)
        if ((cursor_unsigned(&cursor, 4) & sequence[i].mask) != sequence[i].bits) return false;
    return !cursor.failed;
}

/* Where the sequence that holds `address` starts, or 0. */
static uintptr_t start_of(struct byte_range code, uintptr_t address,
                          const struct instruction *sequence, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (matches(code, address - 4 * i, sequence, count)) return address - 4 * i;
    return 0;
}

#define MATCHES(address, sequence) matches(code, address, sequence, COUNT_OF(sequence))
#define START_OF(sequence) start_of(code, address, sequence, COUNT_OF(sequence))

/* The kernel's frame is a siginfo and a ucontext, in which sp and pc follow x0 to x30. */
static void describe_signal_frame(struct cfi_row *row) {
    uint64_t first = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
    *row = (struct cfi_row){.cfa = {CFI_IS_REGISTER, REGISTER_SP, 0, 0},
                            .return_column = REGISTER_PC,
                            .is_signal_frame = true};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        row->registers[number] = (struct cfi_rule){CFI_AT_OFFSET, 0, 0, first + 8 * number};
}

static bool describe_leaf(struct cfi_row *row, uint64_t pushed) {
    *row = (struct cfi_row){.cfa = {CFI_IS_REGISTER, REGISTER_SP, 0, pushed},
                            .return_column = REGISTER_LINK};
    return true;
}

static bool describe_python_trampoline(struct byte_range code, uintptr_t address,
                                       struct cfi_row *row) {
    if (MATCHES(address, python_trampoline) || MATCHES(address - 16, python_trampoline))
        return describe_leaf(row, 0);
    if (!START_OF(python_trampoline)) return false;
    describe_leaf(row, 16);
    row->registers[REGISTER_FP] = (struct cfi_rule){.how = CFI_AT_OFFSET, .operand = (uint64_t)-16};
    row->registers[REGISTER_LINK] =
        (struct cfi_rule){.how = CFI_AT_OFFSET, .operand = (uint64_t)-8};
    return true;
}

bool cfi_row_for_known_code(struct byte_range code, uintptr_t address, struct cfi_row *row) {
    bool is_return_address = address % 4;
    if (is_return_address ? MATCHES(address + 1, signal_return) : START_OF(signal_return) != 0) {
        describe_signal_frame(row);
        return true;
    }
    if (describe_python_trampoline(code, address - address % 4, row)) return true;
    if (is_return_address) return false;
    if (MATCHES(address, landing_pad)) address += 4;
    uintptr_t entry = START_OF(plt_entry);
    if (entry) return describe_leaf(row, MATCHES(entry - 4, plt_push) ? 16 : 0);
    return (MATCHES(address, plt_push) || START_OF(veneer) || START_OF(trampoline) ||
            MATCHES(address, init_start)) &&
           describe_leaf(row, 0);
}

/* It has no CFI, and its clocks are leaves without frames. */
bool cfi_row_for_vdso(uintptr_t address, struct cfi_row *row) {
    return address % 4 == 0 && describe_leaf(row, 0);
}

/* glibc's lazy resolver does not count the 16 bytes that the PLT pushed for it, so its CFI has the
 * return address above the CFA, to the end. */
void cfi_mend_row(struct cfi_row *row) {
    struct cfi_rule *link = &row->registers[REGISTER_LINK];
    if (row->is_signal_frame || row->cfa.how != CFI_IS_REGISTER || row->cfa.number != REGISTER_SP ||
        link->how != CFI_AT_OFFSET || link->operand != 8 ||
        row->registers[REGISTER_SP].how != CFI_UNCHANGED)
        return;
    row->cfa.operand += 16;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (row->registers[number].how == CFI_AT_OFFSET) row->registers[number].operand -= 16;
    if (row->cfa.operand == 0) *link = (struct cfi_rule){.how = CFI_UNCHANGED};
}

/* Frames that hold SVE vectors are sized by VG, the number of 64-bit words in one. */
bool pseudo_register(uint64_t number, uintptr_t *value) {
    enum { REGISTER_VG = 46 };
    long bytes = number == REGISTER_VG ? SYS(prctl, PR_SVE_GET_VL) : -1;
    *value = (bytes & PR_SVE_VL_LEN_MASK) / 8;
    return bytes >= 0;
}
