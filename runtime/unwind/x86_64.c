/* The x86-64 code that is known to come without CFI. */
#include "runtime/unwind/cfi.h"

#include "runtime/system/system.h"

enum { ANY = -1, END = -2 };

struct known_code {
    short bytes[24];
    /* For each instruction: where it starts, and the bytes pushed since the call by then. */
    struct {
        uint8_t offset, pushed;
    } instructions[7];
    uint8_t alignment;
};

#define WORD ANY, ANY, ANY, ANY
#define SUB_8_RSP 0x48, 0x83, 0xec, 0x08
#define PUSH_RBP 0x55
#define CALL_RCX 0xff, 0xd1
#define ENDBR64 0xf3, 0x0f, 0x1e, 0xfa

static const struct known_code known_code[] = {
    /* PLT entries from lld, gold and static links: lazy, for IBT, and the resolver's. */
    {{0xff, 0x25, WORD, 0x68, WORD, 0xe9, END}, {{0, 0}, {6, 0}, {11, 8}}, 16},
    {{0xff, 0x25, WORD, 0x66, 0x90, END}, {{0, 0}}, 8},
    {{ENDBR64, 0xff, 0x25, END}, {{0, 0}, {4, 0}}, 16},
    {{ENDBR64, 0xf2, 0xff, 0x25, END}, {{0, 0}, {4, 0}}, 16},
    {{ENDBR64, 0x68, WORD, 0xe9, END}, {{0, 0}, {4, 0}, {9, 8}}, 16},
    {{0xff, 0x35, WORD, 0xff, 0x25, END}, {{0, 8}, {6, 16}}, 16},
    /* glibc's clone and clone3 end their CFI before the system call; this is the parent's way. */
    {{0x0f, 0x05, 0x48, 0x85, 0xc0, ANY, ANY, 0x74, 0x01, 0xc3, END},
     {{0, 0}, {2, 0}, {5, 0}, {7, 0}, {9, 0}},
     1},
    /* Where page faults are likely: the start of _init, _fini, frame_dummy and their kin. */
    {{SUB_8_RSP, 0x48, 0x8b, 0x05, WORD, 0x48, 0x85, 0xc0, 0x74, END},
     {{0, 0}, {4, 8}, {11, 8}},
     4},
    {{ENDBR64, SUB_8_RSP, 0x48, END}, {{0, 0}}, 4},
    {{SUB_8_RSP, 0x48, 0x83, 0xc4, 0x08, 0xc3, END}, {{0, 0}, {4, 8}, {8, 0}}, 4},
    {{ENDBR64, 0xe9, END}, {{0, 0}, {4, 0}}, 16},
    {{ENDBR64, 0x80, 0x3d, WORD, 0x00, 0x75, END}, {{0, 0}, {4, 0}, {11, 0}}, 16},
    {{0x48, 0x8d, 0x3d, WORD, 0x48, 0x8d, ANY, WORD, 0x48, ANY, ANY, END},
     {{0, 0}, {7, 0}, {14, 0}},
     16},
    /* __do_global_dtors_aux, under which a library's destructors run: its calls end at 25 and 30.
     */
    {{PUSH_RBP, 0x48, 0x83, 0x3d, WORD, 0x00, 0x48, 0x89, 0xe5, 0x74, ANY, 0x48, 0x8b, 0x3d, WORD,
      0xe8, END},
     {{0, 0}, {1, 8}, {14, 8}, {21, 8}, {25, 8}, {30, 8}},
     1},
    /* Python's perf trampolines. Byte 5 is where their return address is looked up. */
    {{SUB_8_RSP, CALL_RCX, 0x48, 0x83, 0xc4, 0x08, 0xc3, END},
     {{0, 0}, {4, 8}, {5, 8}, {6, 8}, {10, 0}},
     1},
    {{PUSH_RBP, 0x48, 0x89, 0xe5, CALL_RCX, 0x5d, 0xc3, END},
     {{0, 0}, {1, 8}, {4, 8}, {5, 8}, {6, 8}, {7, 0}},
     1},
    {{ENDBR64, ANY, ANY, ANY, ANY, CALL_RCX, END}, {{0, 0}}, 1},
    /* The trampolines that gcc puts on the stack for nested functions, as Fortran has them. */
    {{0x49, 0xbb, WORD, WORD, 0x49, 0xba, WORD, WORD, 0x49, 0xff, 0xe3, END},
     {{0, 0}, {10, 0}, {20, 0}},
     1},
    {{0x41, 0xbb, WORD, 0x49, 0xba, WORD, WORD, 0x49, 0xff, 0xe3, END},
     {{0, 0}, {6, 0}, {16, 0}},
     1},
};

static bool matches(struct cursor code, const struct known_code *known) {
    if (code.at % known->alignment) return false;
    for (const short *expected = known->bytes; *expected != END; expected++) {
        short byte = (short)cursor_unsigned(&code, 1);
        if (*expected != ANY && *expected != byte) return false;
    }
    return !code.failed;
}

bool cfi_row_for_known_code(struct byte_range code, uintptr_t address, struct cfi_row *row) {
    for (const struct known_code *known = known_code; known < known_code + COUNT_OF(known_code);
         known++) {
        for (size_t i = 0; i == 0 || known->instructions[i].offset; i++) {
            if (!matches(cursor_at(code, address - known->instructions[i].offset), known)) continue;
            *row = (struct cfi_row){
                .cfa = {CFI_IS_REGISTER, REGISTER_SP, 0, 8U + known->instructions[i].pushed},
                .registers[REGISTER_PC] = {.how = CFI_AT_OFFSET, .operand = (uint64_t)-8},
                .return_column = REGISTER_PC};
            if (known->bytes[0] == PUSH_RBP && known->instructions[i].pushed)
                row->registers[REGISTER_FP] =
                    (struct cfi_rule){.how = CFI_AT_OFFSET, .operand = (uint64_t)-16};
            return true;
        }
    }
    return false;
}

/* The one known mistake takes registers to tell: see fp_is_restored(). */
void cfi_mend_row(struct cfi_row *row) { (void)row; }

/* It comes with CFI. */
bool cfi_row_for_vdso(uintptr_t address, struct cfi_row *row) {
    (void)address, (void)row;
    return false;
}
