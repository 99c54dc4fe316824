/* The input is .eh_frame_hdr, .eh_frame and code in one. Its last byte gives the address. */
#include <assert.h>

#include "tests/fuzz/readable.h"
#include "tests/unwind/rules_agree.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct toy_stack stack;
    if (!readable.end) stack = make_toy_stack(1), readable = stack.home.readable;
    if (!size) return 0;
    struct byte_range bytes = {(uintptr_t)data, (uintptr_t)data + size};
    uintptr_t address = bytes.start + data[size - 1];
    struct cfi_row row;
    size_t compared = 0;
    if (cfi_find_row(&(struct cfi_tables){bytes, bytes}, address, &row)) {
        cfi_mend_row(&row);
        assert(rules_agree(&row, &stack, &compared));
    }
    if (cfi_row_for_known_code(bytes, address, &row)) assert(rules_agree(&row, &stack, &compared));
    return 0;
}
