#include "tests/fuzz/readable.h"

struct byte_range readable;

bool __wrap_word_is_readable(uintptr_t address) {
    return address % 4 == 0 && address >= readable.start && address < readable.end;
}

bool __wrap_word_equals(uintptr_t address, uint32_t expected) {
    return __wrap_word_is_readable(address) && *(const uint32_t *)address == expected;
}
