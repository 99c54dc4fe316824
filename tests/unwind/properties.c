/* Seeded properties of the CFI parser, the rules made from its rows, and the encoder's room. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "runtime/system/system.h"
#include "tests/unwind/rules_agree.h"

enum { CODE_START = 0x4000, MAX_ROWS = 40, DATA_ALIGNMENT = -8 };

static uint64_t seed = 20240229;

static uint64_t below(uint64_t bound) { return next_random(&seed) % bound; }

/* Small numbers are the likeliest, and the largest do not fit a short rule. */
static int64_t some_words(void) {
    return (int64_t)below((uint64_t)2 << (below(8) ? below(7) : below(34)));
}

static uint8_t tables[4096], *out;

static void put(uint64_t value, size_t size) { out = (uint8_t *)memcpy(out, &value, size) + size; }

static void put_leb(int64_t value, bool is_signed) {
    for (bool more = true; more; put((value & 0x7f) | more << 7, 1), value >>= 7)
        more = is_signed ? value < -64 || value > 63 : value > 127;
}

static void put_advance(uint64_t distance) {
    unsigned form = distance < 64 ? below(4) : 1 + below(3);
    put(form ? 1 + form : 0x40 | distance, 1);
    if (form) put(distance, 1 << (form - 1));
}

/* These write one change in any of its forms, and make it in `row`. */

static void change_cfa(struct cfi_row *row) {
    static const uint8_t operations[] = {0x0c, 0x12, 0x0d, 0x0e, 0x13};
    static const uint8_t bases[] = {REGISTER_SP, REGISTER_SP, REGISTER_FP, 3};
    unsigned form = below(COUNT_OF(operations));
    put(operations[form], 1);
    if (form <= 2) put(row->cfa.number = bases[below(COUNT_OF(bases))], 1);
    if (form == 2) return;
    bool is_factored = form == 1 || form == 4;
    int64_t words = some_words();
    put_leb(is_factored ? -words : 8 * words, is_factored);
    row->cfa.operand = 8 * words;
}

static void change_register(struct cfi_row *row, const struct cfi_row *initial) {
    static const uint8_t numbers[] = {REGISTER_FP, REGISTER_FP, REGISTER_LINK, 3};
    static const uint8_t operations[] = {0x80, 0x05, 0x11, 0x14, 0xc0, 0x06, 0x07, 0x08, 0x09};
    unsigned number = numbers[below(COUNT_OF(numbers))], form = below(COUNT_OF(operations));
    put(operations[form] | (operations[form] >= 0x80 ? number : 0), 1);
    if (operations[form] < 0x80) put(number, 1);
    struct cfi_rule *rule = &row->registers[number];
    if (form <= 3) {
        int64_t words = some_words() - (form == 2 ? 3 : 0);
        put_leb(words, form == 2);
        *rule = (struct cfi_rule){form == 3 ? CFI_IS_OFFSET : CFI_AT_OFFSET,
                                  .operand = words * DATA_ALIGNMENT};
    } else if (form <= 5) {
        *rule = initial->registers[number];
    } else {
        static const uint8_t hows[] = {CFI_UNDEFINED, CFI_UNCHANGED, CFI_IS_REGISTER};
        *rule = (struct cfi_rule){.how = hows[form - 6]};
        if (rule->how == CFI_IS_REGISTER) put(rule->number = below(16), 1);
    }
}

struct function {
    struct cfi_row rows[MAX_ROWS];
    uint64_t starts[MAX_ROWS + 1]; /* of each row, from CODE_START; the last is the end */
};

static void put_rows(struct function *function) {
    const struct cfi_row initial = {.cfa = {CFI_IS_REGISTER, REGISTER_SP, 0, 8},
                                    .registers[REGISTER_LINK] = {CFI_AT_OFFSET, .operand = -8}};
    struct cfi_row row = initial, remembered[2];
    size_t depth = 0;
    function->starts[0] = 0;
    for (size_t i = 0; i < MAX_ROWS; i++) {
        unsigned kind = below(8);
        if (kind == 0 && depth < COUNT_OF(remembered))
            put(0x0a, 1), remembered[depth++] = row;
        else if (kind == 1 && depth > 0)
            put(0x0b, 1), row = remembered[--depth];
        else if (kind < 5)
            change_cfa(&row);
        else
            change_register(&row, &initial);
        function->rows[i] = row;
        function->starts[i + 1] = function->starts[i] + 1 + below(100);
        put_advance(function->starts[i + 1] - function->starts[i]);
    }
}

/* Writes an index of one function, a CIE and an FDE. */
static struct cfi_tables make_function(struct function *function) {
    enum { CIE = 20, FDE = 44 };
    static const uint8_t start[] = {1,
                                    0x1b,
                                    0x03,
                                    0x3b,
                                    CIE - 4,
                                    0,
                                    0,
                                    0,
                                    1,
                                    0,
                                    0,
                                    0,
                                    0,
                                    CODE_START >> 8,
                                    0,
                                    0,
                                    FDE,
                                    0,
                                    0,
                                    0,
                                    FDE - CIE - 4,
                                    0,
                                    0,
                                    0,
                                    0,
                                    0,
                                    0,
                                    0,
                                    1,
                                    'z',
                                    'R',
                                    0,
                                    1,
                                    DATA_ALIGNMENT & 0x7f,
                                    REGISTER_LINK,
                                    1,
                                    0x1b,
                                    0x0c,
                                    REGISTER_SP,
                                    8,
                                    0x80 | REGISTER_LINK,
                                    1,
                                    0,
                                    0};
    memcpy(tables, start, sizeof start);
    out = tables + FDE + 17;
    put_rows(function);
    struct byte_range all = {(uintptr_t)tables, (uintptr_t)out};
    out = tables + FDE;
    put(all.end - (uintptr_t)out - 4, 4);
    put(FDE + 4 - CIE, 4);
    put(CODE_START - (FDE + 8), 4);
    put(function->starts[MAX_ROWS], 4);
    put(0, 1);
    return (struct cfi_tables){{all.start, all.start + CIE}, all};
}

static void assert_same_rule(struct cfi_rule found, struct cfi_rule expected) {
    assert_int_equal(found.how, expected.how);
    assert_int_equal(found.number, expected.number);
    assert_int_equal(found.operand, expected.operand);
}

static void rows_read_back(void **state) {
    (void)state;
    static struct function function;
    for (int round = 0; round < 300; round++) {
        struct cfi_tables made = make_function(&function);
        uintptr_t code = made.header.start + CODE_START;
        struct cfi_row row;
        for (size_t i = 0; i < 2 * MAX_ROWS; i++) { /* the first and last address of each */
            assert_true(cfi_find_row(&made, code + function.starts[(i + 1) / 2] - i % 2, &row));
            assert_same_rule(row.cfa, function.rows[i / 2].cfa);
            for (size_t number = 0; number < REGISTER_COUNT; number++)
                assert_same_rule(row.registers[number], function.rows[i / 2].registers[number]);
        }
        assert_false(cfi_find_row(&made, code - 1, &row));
        assert_false(cfi_find_row(&made, code + function.starts[MAX_ROWS], &row));
        made.frames.end--;
        assert_false(cfi_find_row(&made, code, &row));
    }
}

static void short_rules_say_what_rows_do(void **state) {
    (void)state;
    static struct function function;
    struct toy_stack stack = make_toy_stack(seed);
    size_t compared = 0;
    for (int round = 0; round < 3000; round++) {
        make_function(&function);
        for (size_t i = 0; i < MAX_ROWS; i++) {
            function.rows[i].return_column = REGISTER_LINK;
            assert_true(rules_agree(&function.rows[i], &stack, &compared));
        }
    }
    assert_true(compared > 10000);
    free((void *)stack.home.readable.start);
}

/* After SIGKILL a reader takes anything but zeros behind the last record for damage. */
static void encoder_leaves_zeros_within_its_room(void **state) {
    (void)state;
    enum { UNTOUCHED = 0xaa };
    static struct encoder encoder;
    static uint64_t block[2048], frames[100];
    for (int round = 0; round < 20000; round++) {
        struct stack stack = {frames, below(below(2) ? 4 : COUNT_OF(frames))};
        uint64_t mask = UINT64_MAX >> (below(2) ? below(64) : 0);
        for (size_t i = 0; i < stack.depth; i++) frames[i] = next_random(&seed) & mask;
        size_t room = encoded_size_bound(stack.depth, 0);
        encoder_open_block(&encoder, block, &(struct ebs_block_header){0});
        uint8_t *start = memset(encoder.cursor, UNTOUCHED, room + 64);
        encode_sample(&encoder, next_random(&seed) & mask, &stack);
        assert_true(encoder.cursor <= start + room);
        for (uint8_t *at = encoder.cursor; at < start + room + 64; at++)
            if (*at != UNTOUCHED) assert_true(*at == 0 && at < start + room);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_read_back),
                                       cmocka_unit_test(short_rules_say_what_rows_do),
                                       cmocka_unit_test(encoder_leaves_zeros_within_its_room)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
