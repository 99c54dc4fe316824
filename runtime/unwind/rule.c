#include "runtime/unwind/rule.h"

#include "runtime/process/modules.h"

enum { OP_DEREF = 0x06, OP_BREG_FP = 0x70 + REGISTER_FP };

struct rule_entry rule_cache[1 << RULE_SET_BITS][RULE_WAYS] __attribute__((aligned(64)));
static struct byte_range hidden_code;

void rules_hide(struct byte_range code) { hidden_code = code; }

bool is_runtime_code(uintptr_t address) {
    return address >= hidden_code.start && address < hidden_code.end;
}

enum rule_kind row_for(uintptr_t address, struct cfi_row *row) {
    struct module module;
    /* The return address of a signal handler may be the first byte of its mapping. */
    if (!modules_find(address, &module) && !modules_find(address + 1, &module))
        return RULE_NO_MODULE;
    bool found = cfi_find_row(&module.tables, address, row);
    if (!found || row->is_signal_frame) found |= cfi_row_for_known_code(module.code, address, row);
    return found ? RULE_COMPLEX : RULE_NO_CFI;
}

static bool narrow(uint64_t offset, int32_t *narrowed) {
    *narrowed = (int32_t)offset;
    return (uint64_t)(int64_t)*narrowed == offset;
}

/* Matches the expression "fp + offset", followed by a load if `loads`. */
static bool is_fp_expression(const struct cfi_rule *rule, bool loads, int32_t *offset) {
    struct cursor code = cfi_expression(rule);
    return cursor_unsigned(&code, 1) == OP_BREG_FP && narrow(cursor_sleb(&code), offset) &&
           (!loads || cursor_unsigned(&code, 1) == OP_DEREF) && !code.failed && code.at == code.end;
}

static enum rule_kind condense(const struct cfi_row *row, struct rule *rule) {
    const struct cfi_rule *cfa = &row->cfa, *fp = &row->registers[REGISTER_FP];
    const struct cfi_rule *link = &row->registers[row->return_column];
    if (link->how == CFI_UNDEFINED) return RULE_OUTERMOST;
    if (row->is_signal_frame || row->return_column != REGISTER_LINK ||
        row->registers[REGISTER_SP].how != CFI_UNCHANGED)
        return RULE_COMPLEX;

    rule->saves_fp = fp->how != CFI_UNCHANGED;
    if (cfa->how == CFI_IS_EXPRESSION) {
        bool fits = is_fp_expression(cfa, true, &rule->cfa) && fp->how == CFI_AT_EXPRESSION &&
                    is_fp_expression(fp, false, &rule->saved_fp) && link->how == CFI_AT_OFFSET &&
                    narrow(link->operand, &rule->return_address);
        rule->from_fp = true;
        return fits ? RULE_REALIGNED : RULE_COMPLEX;
    }

    rule->from_fp = cfa->number == REGISTER_FP;
    bool is_leaf = link->how == CFI_UNCHANGED && REGISTER_LINK != REGISTER_PC;
    /* Where fp is not saved, the walk loads the return address in its place, and discards it. */
    bool fits = cfa->how == CFI_IS_REGISTER && (rule->from_fp || cfa->number == REGISTER_SP) &&
                (is_leaf || link->how == CFI_AT_OFFSET) &&
                (!rule->saves_fp || fp->how == CFI_AT_OFFSET) && narrow(cfa->operand, &rule->cfa) &&
                narrow(cfa->operand + link->operand, &rule->return_address) &&
                narrow(cfa->operand + (rule->saves_fp ? fp : link)->operand, &rule->saved_fp);
    return !fits ? RULE_COMPLEX : is_leaf ? RULE_LEAF : RULE_ORDINARY;
}

static void store(struct rule_entry *entry, const struct rule_entry *value) {
    __atomic_store_n(&entry->words[0], value->words[0], __ATOMIC_RELAXED);
    __atomic_store_n(&entry->words[1], value->words[1], __ATOMIC_RELAXED);
    __atomic_store_n(&entry->check, value->check, __ATOMIC_RELAXED);
}

static __attribute__((noinline)) union packed_rule make_rule(uintptr_t address) {
    union packed_rule packed = {.words = {0, 0}};
    struct cfi_row row;
    enum rule_kind kind = row_for(address, &row);
    packed.rule.kind = kind == RULE_COMPLEX ? condense(&row, &packed.rule) : kind;
    packed.rule.shown = kind != RULE_NO_MODULE && !is_runtime_code(address);
    return packed;
}

union packed_rule rule_for_missed(uintptr_t address, uint64_t salt) {
    struct rule_entry *set = rule_set_of(address);
    union packed_rule packed;
    if (rule_entry_read(&set[1], address ^ salt, &packed)) return packed;
    packed = make_rule(address);
    if (packed.rule.kind == RULE_NO_MODULE) return packed;
    store(&set[1], &set[0]);
    store(&set[0], &(struct rule_entry){.check = rule_check(address ^ salt, packed),
                                        .words = {packed.words[0], packed.words[1]}});
    return packed;
}
