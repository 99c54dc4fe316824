#include "runtime/unwind/rule.h"

#include "runtime/process/modules.h"
#include "runtime/process/perf_map.h"
#include "runtime/system/system.h"
#include "runtime/unwind/evaluate.h"

enum { LONGEST_KNOWN_CODE = 64 };

/* A rule is kept in both, under unrelated hashes: addresses that collide in one share the other. */
uint64_t rule_cache[2 * RULE_CACHE_SIZE] __attribute__((aligned(64)));
static uint64_t second_cache[2 * RULE_CACHE_SIZE] __attribute__((aligned(64)));

static struct byte_range hidden_code;

void rules_hide(struct byte_range code) { hidden_code = code; }

bool is_runtime_code(uintptr_t address) {
    return address >= hidden_code.start && address < hidden_code.end;
}

/* Programs unmap and protect parts of their code, generated code above all. */
static struct byte_range readable_code_around(struct byte_range code, uintptr_t address) {
    struct byte_range range = page_of(address + 1);
    if (!word_is_readable(range.start)) return (struct byte_range){0};
    if (address + 1 - range.start < LONGEST_KNOWN_CODE && word_is_readable(range.start - WORD_SIZE))
        range.start -= LONGEST_KNOWN_CODE;
    if (range.end - address < LONGEST_KNOWN_CODE && word_is_readable(range.end))
        range.end += LONGEST_KNOWN_CODE;
    return (struct byte_range){range.start > code.start ? range.start : code.start,
                               min_u64(range.end, code.end)};
}

enum rule_kind row_for(uintptr_t address, struct cfi_row *row) {
    struct module module;
    /* The return address of a signal handler may be the first byte of its mapping. */
    if (!modules_find(address, &module) &&
        ((address + 1) % SMALLEST_PAGE || !modules_find(address + 1, &module)))
        return RULE_NO_MODULE;
    if (!module.tables.header.start) perf_map_copy();
    bool found = cfi_find_row(&module.tables, address, row);
    if (found) cfi_mend_row(row);
    if (!found || row->is_signal_frame)
        found |= cfi_row_for_known_code(readable_code_around(module.code, address), address, row);
    if (!found && module.is_vdso) found = cfi_row_for_vdso(address, row);
    return found ? RULE_COMPLEX : RULE_NO_CFI;
}

/* Takes offsets in bytes. Those that the fields cannot hold make a complex rule. */
static union rule pack(enum rule_kind kind, bool from_fp, uint64_t slot, uint64_t cfa_above_slot,
                       uint64_t fp_below_slot) {
    union rule rule = {.word = 0};
    rule.kind = kind;
    rule.from_fp = from_fp;
    rule.slot = (uint32_t)slot;
    rule.cfa_above_slot = cfa_above_slot / WORD_SIZE;
    rule.fp_below_slot = fp_below_slot / WORD_SIZE;
    if (rule.slot != slot || (uint64_t)rule.cfa_above_slot * WORD_SIZE != cfa_above_slot ||
        (uint64_t)rule.fp_below_slot * WORD_SIZE != fp_below_slot)
        rule.kind = RULE_COMPLEX;
    return rule;
}

static union rule rule_of_kind(enum rule_kind kind) { return pack(kind, false, 0, 0, 0); }

union rule rule_from_row(const struct cfi_row *row) {
    const struct cfi_rule *cfa = &row->cfa, *fp = &row->registers[REGISTER_FP];
    const struct cfi_rule *link = &row->registers[row->return_column];
    if (link->how == CFI_UNDEFINED) return rule_of_kind(RULE_OUTERMOST);
    if (row->is_signal_frame || row->return_column != REGISTER_LINK ||
        row->registers[REGISTER_SP].how != CFI_UNCHANGED)
        return rule_of_kind(RULE_COMPLEX);

    uint64_t cfa_slot = 0;
    if (cfi_is_realigned(row, &cfa_slot) && link->how == CFI_AT_OFFSET &&
        link->operand == (uint64_t)-WORD_SIZE)
        return pack(RULE_REALIGNED, true, -cfa_slot, 0, 0);

    bool from_fp = cfa->number == REGISTER_FP, saves_fp = fp->how != CFI_UNCHANGED;
    bool is_leaf = link->how == CFI_UNCHANGED && REGISTER_LINK != REGISTER_PC;
    if (cfa->how != CFI_IS_REGISTER || (!from_fp && cfa->number != REGISTER_SP) ||
        (!is_leaf && link->how != CFI_AT_OFFSET) ||
        (saves_fp && (fp->how != CFI_AT_OFFSET || fp->operand == link->operand)))
        return rule_of_kind(RULE_COMPLEX);
    return pack(is_leaf ? RULE_LEAF : RULE_ORDINARY, from_fp, cfa->operand + link->operand,
                -link->operand, saves_fp ? link->operand - fp->operand : 0);
}

bool rule_step(union rule rule, struct stack_memory *memory, struct frame *frame) {
    uintptr_t slot = (rule.from_fp ? frame->fp : frame->sp) + rule.slot;
    uintptr_t cfa = slot + (uint64_t)rule.cfa_above_slot * WORD_SIZE;
    uintptr_t fp_slot = slot - (uint64_t)rule.fp_below_slot * WORD_SIZE;
    uintptr_t return_address = frame->link, fp = frame->fp;
    if (rule.kind == RULE_REALIGNED) {
        if (!stack_memory_read(memory, fp - rule.slot, &cfa) || !stack_memory_read(memory, fp, &fp))
            return false;
        slot = cfa - WORD_SIZE;
    }
    if ((rule.kind != RULE_LEAF && !stack_memory_read(memory, slot, &return_address)) ||
        (rule.fp_below_slot && !stack_memory_read(memory, fp_slot, &fp)))
        return false;
    *frame = (struct frame){strip_return_address(return_address) - 1, cfa, fp, 0};
    return true;
}

static void store(uint64_t *entry, uint64_t key, union rule rule) {
    __atomic_store_n(&entry[0], rule.word, __ATOMIC_RELAXED);
    __atomic_store_n(&entry[1], rule_check(key, rule), __ATOMIC_RELAXED);
}

static __attribute__((noinline)) union rule make_rule(uintptr_t address) {
    struct cfi_row row;
    enum rule_kind kind = row_for(address, &row);
    union rule rule = kind == RULE_COMPLEX ? rule_from_row(&row) : rule_of_kind(kind);
    rule.hidden = kind == RULE_NO_MODULE || is_runtime_code(address);
    return rule;
}

union rule rule_for_missed(uintptr_t address, uint64_t salt) {
    size_t place = 2 * (address * 0x9e3779b97f4a7c15U >> (64 - RULE_CACHE_BITS));
    union rule rule;
    /* It is not moved to the first cache, so that threads do not take turns to write there. */
    if (rule_read(second_cache, place, address ^ salt, &rule)) return rule;
    rule = make_rule(address);
    if (rule.kind == RULE_NO_MODULE) return rule;
    store(&rule_cache[rule_place_of(address)], address ^ salt, rule);
    store(&second_cache[place], address ^ salt, rule);
    return rule;
}
