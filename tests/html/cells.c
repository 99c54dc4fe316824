/* Thinning keeps a cell's total and size, and favours no context. */
#include "postproc/html/cell.h"
#include "postproc/symbols/cursor.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ENTRIES = 200, SPACING = 61, ROUNDS = 4000, BYTES = 64 };

static uint64_t true_weight(size_t entry) {
    return entry == 7 ? 50000000 : 100000 * (1 + entry % 9);
}

/* Writes a cell, adds what it then says to `weights`, and returns its size. */
static size_t round_trip(struct cell *cell, size_t bytes, uint64_t seed, double *weights) {
    for (size_t i = ENTRIES; i-- > 0;) cell_add(cell, i * SPACING, true_weight(i));
    g_autoptr(GString) out = g_string_new(NULL);
    cell_collect(cell, NULL);
    cell_write(cell, out, bytes, seed);
    struct cursor input = {.at = (uint8_t *)out->str, .end = (uint8_t *)out->str + out->len};
    uint64_t head = cursor_leb(&input, false), context = 0;
    double quantum = head % 2 ? (double)cursor_leb(&input, false) : 1;
    if (head % 2) quantum /= (double)cursor_leb(&input, false);
    for (size_t i = 0; i < head / 2; i++) {
        context += cursor_leb(&input, false);
        assert_true(context % SPACING == 0 && context / SPACING < ENTRIES);
        weights[context / SPACING] += quantum * (double)cursor_leb(&input, false);
    }
    assert_true(cursor_done(&input) && !input.failed);
    return out->len;
}

static void a_cell_that_fits_is_exact(void **state G_GNUC_UNUSED) {
    struct cell cell;
    cell_init(&cell, ENTRIES * SPACING);
    double weights[ENTRIES] = {0};
    round_trip(&cell, 6 * ENTRIES, 0, weights);
    for (size_t i = 0; i < ENTRIES; i++) assert_int_equal((uint64_t)weights[i], true_weight(i));
    cell_clear(&cell);
}

static void thinning_is_small_and_has_no_bias(void **state G_GNUC_UNUSED) {
    struct cell cell;
    cell_init(&cell, ENTRIES * SPACING);
    double weights[ENTRIES] = {0}, excess = 0;
    for (uint64_t seed = 0; seed < ROUNDS; seed++)
        assert_in_range(round_trip(&cell, BYTES, seed, weights), BYTES / 2, BYTES + BYTES / 4);
    for (size_t i = 0; i < ENTRIES; i++) {
        double expected = (double)true_weight(i), mean = weights[i] / ROUNDS;
        /* Five standard errors, for a quantum of about 5.3 million. */
        assert_true(fabs(mean - expected) < 5 * sqrt(fmin(expected, 5.3e6) * 5.3e6 / ROUNDS));
        excess += mean - expected;
    }
    assert_true(fabs(excess) < 1);
    cell_clear(&cell);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_cell_that_fits_is_exact),
                                       cmocka_unit_test(thinning_is_small_and_has_no_bias)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
