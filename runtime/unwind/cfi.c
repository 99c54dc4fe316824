/* The formats are those of DWARF 5 section 6.4, and of the LSB's "Exception Frames". */
#include "runtime/unwind/cfi.h"

enum {
    PE_ABSOLUTE = 0x00,
    PE_ULEB = 0x01,
    PE_SLEB = 0x09,
    PE_SIGNED = 0x08,
    PE_SIZE_MASK = 0x07,
    PE_FORMAT_MASK = 0x0f,
    PE_SIGNED_4 = 0x0b,
    PE_PC_RELATIVE = 0x10,
    PE_DATA_RELATIVE = 0x30,
    PE_BASE_MASK = 0x70,
};

enum {
    CFA_NOP = 0x00,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_AARCH64_NEGATE_RA_STATE,
    CFA_GNU_ARGS_SIZE,
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_MASK = 0x3f,
};

enum { MAX_REMEMBERED_ROWS = 4 };

struct cie {
    uint64_t code_alignment, data_alignment;
    unsigned address_encoding;
    bool has_augmentation_data;
    struct cursor instructions;
};

struct machine {
    struct cie cie;
    uintptr_t location;
    struct cfi_row *row, initial, remembered[MAX_REMEMBERED_ROWS];
    unsigned remembered_count;
};

static uint64_t read_pointer(struct cursor *cursor, unsigned encoding) {
    static const uint8_t sizes[PE_SIZE_MASK + 1] = {8, 0, 2, 4, 8};
    unsigned format = encoding & PE_FORMAT_MASK, size = sizes[format & PE_SIZE_MASK];
    unsigned base = encoding & PE_BASE_MASK;
    uint64_t origin = base == PE_PC_RELATIVE ? cursor->at : 0;
    if (base != PE_PC_RELATIVE && base != PE_ABSOLUTE) cursor_fail(cursor);
    if (format == PE_ULEB || format == PE_SLEB)
        return origin + cursor_leb(cursor, format & PE_SIGNED);
    if (!size) {
        cursor_fail(cursor);
        return 0;
    }
    return origin + (format & PE_SIGNED ? cursor_signed : cursor_unsigned)(cursor, size);
}

/* Returns the address of .eh_frame, and leaves `table` over the sorted index. */
static uintptr_t read_header(struct byte_range header, struct cursor *table) {
    struct cursor cursor = cursor_at(header, header.start);
    unsigned version = cursor_unsigned(&cursor, 1), frames_encoding = cursor_unsigned(&cursor, 1);
    unsigned count_encoding = cursor_unsigned(&cursor, 1);
    if (version != 1 || cursor_unsigned(&cursor, 1) != (PE_DATA_RELATIVE | PE_SIGNED_4))
        cursor_fail(&cursor);
    uintptr_t frames = read_pointer(&cursor, frames_encoding);
    *table = cursor_take(&cursor, (uint64_t)(uint32_t)read_pointer(&cursor, count_encoding) * 8);
    return cursor.failed ? 0 : frames;
}

uintptr_t cfi_frames_address(struct byte_range header) {
    struct cursor table;
    return read_header(header, &table);
}

/* The last FDE that starts at or below `address`, or 0. */
static uintptr_t search_table(struct byte_range header, uintptr_t address) {
    struct cursor table;
    read_header(header, &table);
    uintptr_t found = 0;
    for (size_t low = 0, high = (table.end - table.at) / 8; low < high;) {
        size_t middle = (low + high) / 2;
        struct cursor entry = cursor_at(header, table.at + middle * 8);
        if (header.start + cursor_signed(&entry, 4) <= address) {
            found = header.start + cursor_signed(&entry, 4);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static struct cursor open_entry(struct byte_range frames, uintptr_t at) {
    struct cursor cursor = cursor_at(frames, at);
    uint64_t length = cursor_unsigned(&cursor, 4);
    return cursor_take(&cursor, length == UINT32_MAX ? cursor_unsigned(&cursor, 8) : length);
}

static bool read_augmentation(struct cursor letters, struct cursor data, struct machine *machine) {
    for (unsigned letter; (letter = cursor_unsigned(&letters, 1));) {
        if (letter == 'R')
            machine->cie.address_encoding = cursor_unsigned(&data, 1);
        else if (letter == 'P')
            read_pointer(&data, cursor_unsigned(&data, 1) & PE_FORMAT_MASK);
        else if (letter == 'L')
            cursor_unsigned(&data, 1);
        else if (letter == 'S')
            machine->row->is_signal_frame = true;
    }
    return !data.failed;
}

static bool read_cie(struct cursor cursor, struct machine *machine) {
    struct cie *cie = &machine->cie;
    if (cursor_unsigned(&cursor, 4) != 0) return false;
    unsigned version = cursor_unsigned(&cursor, 1);
    struct cursor letters = cursor;
    while (cursor_unsigned(&cursor, 1)) continue;
    if (version == 4) cursor_take(&cursor, 2); /* the sizes of addresses and segments */
    cie->code_alignment = cursor_uleb(&cursor);
    cie->data_alignment = cursor_sleb(&cursor);
    uint64_t return_column = version == 1 ? cursor_unsigned(&cursor, 1) : cursor_uleb(&cursor);
    machine->row->return_column = return_column;
    cie->address_encoding = PE_ABSOLUTE;
    unsigned first_letter = cursor_unsigned(&letters, 1);
    cie->has_augmentation_data = first_letter == 'z';
    if (first_letter &&
        (!cie->has_augmentation_data ||
         !read_augmentation(letters, cursor_take(&cursor, cursor_uleb(&cursor)), machine)))
        return false;
    cie->instructions = cursor;
    return !cursor.failed && return_column < REGISTER_COUNT;
}

static uint16_t read_register_number(struct cursor *code) {
    uint64_t number = cursor_uleb(code);
    return number < REGISTER_COUNT ? number : REGISTER_COUNT; /* one that is never known */
}

static struct cfi_rule read_expression(struct cursor *code, enum cfi_how how) {
    struct cursor bytes = cursor_take(code, (uint32_t)cursor_uleb(code));
    return (struct cfi_rule){.how = how, .length = bytes.end - bytes.at, .operand = bytes.at};
}

static struct cfi_rule read_register_rule(const struct machine *machine, unsigned operation,
                                          uint64_t number, struct cursor *code) {
    uint64_t scale = machine->cie.data_alignment;
    switch (operation) {
    case CFA_OFFSET:
    case CFA_OFFSET_EXTENDED:
        return (struct cfi_rule){.how = CFI_AT_OFFSET, .operand = cursor_uleb(code) * scale};
    case CFA_OFFSET_EXTENDED_SF:
        return (struct cfi_rule){.how = CFI_AT_OFFSET, .operand = cursor_sleb(code) * scale};
    case CFA_VAL_OFFSET:
        return (struct cfi_rule){.how = CFI_IS_OFFSET, .operand = cursor_uleb(code) * scale};
    case CFA_VAL_OFFSET_SF:
        return (struct cfi_rule){.how = CFI_IS_OFFSET, .operand = cursor_sleb(code) * scale};
    case CFA_REGISTER:
        return (struct cfi_rule){.how = CFI_IS_REGISTER, .number = read_register_number(code)};
    case CFA_EXPRESSION:
        return read_expression(code, CFI_AT_EXPRESSION);
    case CFA_VAL_EXPRESSION:
        return read_expression(code, CFI_IS_EXPRESSION);
    case CFA_RESTORE:
    case CFA_RESTORE_EXTENDED:
        return machine->initial.registers[number < REGISTER_COUNT ? number : 0];
    case CFA_UNDEFINED:
        return (struct cfi_rule){.how = CFI_UNDEFINED};
    default:
        if (operation != CFA_SAME_VALUE) cursor_fail(code);
        return (struct cfi_rule){.how = CFI_UNCHANGED};
    }
}

/* DWARF does not allow changing half of the definition after an expression, but gcc does it in
 * the epilogues of SVE frames, and so does hand-written code. They mean the last register or
 * offset. */
static void define_cfa(struct machine *machine, unsigned operation, struct cursor *code) {
    struct cfi_rule *cfa = &machine->row->plain_cfa;
    if (operation != CFA_DEF_CFA_OFFSET && operation != CFA_DEF_CFA_OFFSET_SF) {
        cfa->how = CFI_IS_REGISTER;
        cfa->number = read_register_number(code);
    }
    if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_OFFSET)
        cfa->operand = cursor_uleb(code);
    else if (operation != CFA_DEF_CFA_REGISTER)
        cfa->operand = cursor_sleb(code) * machine->cie.data_alignment;
    machine->row->cfa = *cfa;
}

static void execute(struct machine *machine, struct cursor *code) {
    unsigned operation = cursor_unsigned(code, 1), operand = operation & CFA_OPERAND_MASK;
    bool has_operand = operation > CFA_OPERAND_MASK;
    if (has_operand) operation -= operand;
    switch (operation) {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE: /* return addresses are always stripped */
    case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
        break;
    case CFA_GNU_ARGS_SIZE:
        cursor_uleb(code);
        break;
    case CFA_SET_LOC:
        machine->location = read_pointer(code, machine->cie.address_encoding);
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        operand = cursor_unsigned(code, 1U << (operation - CFA_ADVANCE_LOC1));
        __attribute__((fallthrough));
    case CFA_ADVANCE_LOC:
        machine->location += operand * machine->cie.code_alignment;
        break;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MAX_REMEMBERED_ROWS) cursor_fail(code);
        if (!code->failed) machine->remembered[machine->remembered_count++] = *machine->row;
        break;
    case CFA_RESTORE_STATE:
        if (!machine->remembered_count) cursor_fail(code);
        if (!code->failed) *machine->row = machine->remembered[--machine->remembered_count];
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        define_cfa(machine, operation, code);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        machine->row->cfa = read_expression(code, CFI_IS_EXPRESSION);
        break;
    default: {
        uint64_t number = has_operand ? operand : cursor_uleb(code);
        struct cfi_rule rule = read_register_rule(machine, operation, number, code);
        if (number < REGISTER_COUNT) machine->row->registers[number] = rule;
    }
    }
}

static bool run(struct machine *machine, struct cursor code, uintptr_t address) {
    while (code.at < code.end && machine->location <= address) execute(machine, &code);
    return !code.failed;
}

bool cfi_find_row(const struct cfi_tables *tables, uintptr_t address, struct cfi_row *row) {
    struct machine machine;
    machine.row = row;
    machine.remembered_count = 0;
    machine.initial = *row = (struct cfi_row){0};

    struct cursor fde = open_entry(tables->frames, search_table(tables->header, address));
    uintptr_t cie_address = fde.at;
    cie_address -= cursor_unsigned(&fde, 4);
    if (fde.failed || !read_cie(open_entry(tables->frames, cie_address), &machine)) return false;
    machine.location = read_pointer(&fde, machine.cie.address_encoding);
    uint64_t size = read_pointer(&fde, machine.cie.address_encoding & PE_FORMAT_MASK);
    if (machine.cie.has_augmentation_data) cursor_take(&fde, cursor_uleb(&fde));
    if (address - machine.location >= size || !run(&machine, machine.cie.instructions, address))
        return false;
    machine.initial = *row;
    return run(&machine, fde, address);
}
