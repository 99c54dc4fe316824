/* The expressions are those of DWARF 5 section 2.5, less what CFI may not use. */
#include "runtime/unwind/evaluate.h"

enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONST8S = 0x0f,
    OP_CONSTU,
    OP_CONSTS,
    OP_DUP,
    OP_DROP,
    OP_OVER,
    OP_PICK,
    OP_SWAP,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_NEG,
    OP_NOT,
    OP_OR,
    OP_PLUS,
    OP_PLUS_UCONST,
    OP_SHL,
    OP_SHR,
    OP_XOR = 0x27,
    OP_EQ = 0x29,
    OP_GE,
    OP_GT,
    OP_LE,
    OP_LT,
    OP_NE,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_NOP = 0x96,
};

struct evaluation {
    struct cursor code;
    const struct registers *registers;
    struct stack_memory *memory;
    uintptr_t stack[16];
    size_t depth;
};

static void push(struct evaluation *state, uintptr_t value) {
    if (state->depth == sizeof state->stack / sizeof *state->stack) cursor_fail(&state->code);
    if (!state->code.failed) state->stack[state->depth++] = value;
}

static uintptr_t pick(struct evaluation *state, size_t from_top) {
    if (from_top < state->depth) return state->stack[state->depth - 1 - from_top];
    cursor_fail(&state->code);
    return 0;
}

static uintptr_t pop(struct evaluation *state) {
    uintptr_t value = pick(state, 0);
    if (state->depth) state->depth--;
    return value;
}

static uintptr_t combine(struct evaluation *state, unsigned operation) {
    uintptr_t right = pop(state), left = pop(state);
    switch (operation) {
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_GE:
        return (intptr_t)left >= (intptr_t)right;
    case OP_GT:
        return (intptr_t)left > (intptr_t)right;
    case OP_LE:
        return (intptr_t)left <= (intptr_t)right;
    case OP_LT:
        return (intptr_t)left < (intptr_t)right;
    case OP_SWAP:
        push(state, right);
        return left;
    default:
        cursor_fail(&state->code);
        return 0;
    }
}

/* For the operations that end by pushing a value. */
static uintptr_t compute(struct evaluation *state, unsigned operation) {
    struct cursor *code = &state->code;
    uintptr_t value = 0;
    if (operation >= OP_LIT0 && operation <= OP_LIT31) return operation - OP_LIT0;
    if (operation >= OP_CONST1U && operation <= OP_CONST8S) {
        unsigned size = 1U << (operation - OP_CONST1U) / 2;
        return operation % 2 ? cursor_signed(code, size) : cursor_unsigned(code, size);
    }
    if ((operation >= OP_BREG0 && operation <= OP_BREG31) || operation == OP_BREGX) {
        uint64_t number = operation == OP_BREGX ? cursor_uleb(code) : operation - OP_BREG0;
        if (!register_get(state->registers, number, &value) && !pseudo_register(number, &value))
            cursor_fail(code);
        return value + cursor_sleb(code);
    }
    switch (operation) {
    case OP_DEREF:
        if (!stack_memory_read(state->memory, pop(state), &value)) cursor_fail(code);
        return value;
    case OP_CONSTU:
    case OP_CONSTS:
        return cursor_leb(code, operation == OP_CONSTS);
    case OP_DUP:
    case OP_OVER:
        return pick(state, operation == OP_OVER);
    case OP_PICK:
        return pick(state, cursor_unsigned(code, 1));
    case OP_NEG:
        return 0 - pop(state);
    case OP_NOT:
        return ~pop(state);
    case OP_PLUS_UCONST:
        value = pop(state);
        return value + cursor_uleb(code);
    default:
        return combine(state, operation);
    }
}

static bool evaluate(const struct cfi_rule *rule, const struct registers *registers,
                     struct stack_memory *memory, const uintptr_t *cfa, uintptr_t *result) {
    struct evaluation state = {cfi_expression(rule), registers, memory, {0}, 0};
    if (cfa) push(&state, *cfa);
    while (state.code.at < state.code.end) {
        unsigned operation = cursor_unsigned(&state.code, 1);
        if (operation == OP_DROP)
            pop(&state);
        else if (operation != OP_NOP)
            push(&state, compute(&state, operation));
    }
    *result = pop(&state);
    return !state.code.failed;
}

/* `cfa` is NULL while the CFA itself is sought. */
static bool apply(const struct cfi_rule *rule, const struct registers *registers,
                  struct stack_memory *memory, const uintptr_t *cfa, uintptr_t *value) {
    switch (rule->how) {
    case CFI_AT_OFFSET:
        return cfa && stack_memory_read(memory, *cfa + rule->operand, value);
    case CFI_IS_OFFSET:
        if (cfa) *value = *cfa + rule->operand;
        return cfa;
    case CFI_IS_REGISTER:
        if (!register_get(registers, rule->number, value)) return false;
        *value += rule->operand;
        return true;
    case CFI_AT_EXPRESSION:
        return evaluate(rule, registers, memory, cfa, value) &&
               stack_memory_read(memory, *value, value);
    case CFI_IS_EXPRESSION:
        return evaluate(rule, registers, memory, cfa, value);
    default:
        return false;
    }
}

/* Matches the expression "fp + offset", followed by a load if `loads`. */
static bool is_fp_expression(const struct cfi_rule *rule, bool loads, uint64_t *offset) {
    struct cursor code = cfi_expression(rule);
    if (cursor_unsigned(&code, 1) != OP_BREG0 + REGISTER_FP) return false;
    *offset = cursor_sleb(&code);
    return (!loads || cursor_unsigned(&code, 1) == OP_DEREF) && !code.failed && code.at == code.end;
}

static bool saves_fp_at_fp(const struct cfi_row *row) {
    const struct cfi_rule *fp = &row->registers[REGISTER_FP];
    uint64_t offset = 0;
    return fp->how == CFI_AT_EXPRESSION && is_fp_expression(fp, false, &offset) && offset == 0;
}

bool cfi_is_realigned(const struct cfi_row *row, uint64_t *cfa_slot) {
    return row->cfa.how == CFI_IS_EXPRESSION && is_fp_expression(&row->cfa, true, cfa_slot) &&
           saves_fp_at_fp(row);
}

/* gcc's CFI for a realigned frame says to the end that fp points to its own saved value. In the
 * last two instructions it is the caller's again, and no longer points into the frame. */
static bool fp_is_restored(const struct cfi_row *row, const struct registers *registers,
                           uintptr_t cfa) {
    uintptr_t fp = 0, sp = 0;
    return row->cfa.how == CFI_IS_REGISTER && saves_fp_at_fp(row) &&
           register_get(registers, REGISTER_FP, &fp) && register_get(registers, REGISTER_SP, &sp) &&
           (fp < sp || fp >= cfa);
}

bool cfi_step(const struct cfi_row *row, struct stack_memory *memory, struct registers *registers) {
    uintptr_t cfa = 0, value = 0;
    if (!apply(&row->cfa, registers, memory, NULL, &cfa)) return false;
    struct registers caller = {0};
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        const struct cfi_rule *rule = &row->registers[number];
        if (rule->how != CFI_UNCHANGED &&
            (number != REGISTER_FP || !fp_is_restored(row, registers, cfa))) {
            if (apply(rule, registers, memory, &cfa, &value)) register_set(&caller, number, value);
        } else if (number == REGISTER_SP) {
            register_set(&caller, number, cfa);
        } else if (number != REGISTER_PC && register_get(registers, number, &value)) {
            register_set(&caller, number, value);
        }
    }
    if (!register_get(&caller, row->return_column, &value)) return false;
    register_set(&caller, REGISTER_PC, strip_return_address(value));
    /* The call itself overwrote the caller's link register. */
    if (REGISTER_LINK != REGISTER_PC && !row->is_signal_frame)
        caller.known &= ~((uint64_t)1 << REGISTER_LINK);
    *registers = caller;
    return register_get(registers, REGISTER_SP, &value);
}
