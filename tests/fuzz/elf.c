/* The input is an ELF file, mapped whole and executable. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/process/loaded_elf.h"
#include "tests/fuzz/readable.h"

static bool is_readable(struct byte_range range) {
    return range.start == range.end ||
           (readable.start <= range.start && range.start < range.end && range.end <= readable.end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Memory is readable in whole pages; small ones bring their end within the input's reach. */
    enum { PAGE = 64 };
    size_t mapped = (size / PAGE + 1) * PAGE;
    char *file = memset(aligned_alloc(PAGE, mapped), 0, mapped);
    memcpy(file, data, size);
    readable = (struct byte_range){(uintptr_t)file, (uintptr_t)file + mapped};
    /* A mapping may be longer than its file. */
    struct byte_range range = {readable.start, readable.end + 4 * PAGE};
    static struct mapping mapping;
    mapping.range = mapping.file_starts[0] = range;

    struct loaded_elf elf;
    if (loaded_elf_read(&mapping, &elf)) {
        assert(is_readable(elf.build_id) && is_readable(elf.tables.header) &&
               is_readable(elf.tables.frames));
        assert(elf.witness_address % 4 == 0 && elf.code.start < elf.code.end);
        struct cfi_row row;
        cfi_find_row(&elf.tables, elf.code.start + data[size - 1], &row);
    }
    free(file);
    return 0;
}
