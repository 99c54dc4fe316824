/* The aarch64 code that is known to come without CFI. */
#include "runtime/unwind/cfi.h"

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

#define MATCHES(address, sequence) matches(code, address, sequence, COUNT_OF(sequence))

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

bool cfi_row_for_known_code(struct byte_range code, uintptr_t address, struct cfi_row *row) {
    bool is_return_address = address % 4;
    if (is_return_address
            ? MATCHES(address + 1, signal_return)
            : MATCHES(address, signal_return) || MATCHES(address - 4, signal_return)) {
        describe_signal_frame(row);
        return true;
    }
    if (is_return_address) return false;
    if (MATCHES(address, landing_pad)) address += 4;
    if (MATCHES(address, plt_push)) return describe_leaf(row, 0);
    for (uintptr_t start = address - 12; start <= address; start += 4)
        if (MATCHES(start, plt_entry))
            return describe_leaf(row, MATCHES(start - 4, plt_push) ? 16 : 0);
    return false;
}
