/* All unwind data is read through this bounds-checked cursor. Once it fails, it stays failed and
 * reads zeros, so a parser checks `failed` once, before it trusts what it has read. */
#ifndef EBS_UNWIND_CURSOR_H
#define EBS_UNWIND_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct byte_range {
    uintptr_t start, end;
};

struct cursor {
    uintptr_t at, end;
    bool failed;
};

static inline struct cursor cursor_at(struct byte_range range, uintptr_t at) {
    bool inside = at >= range.start && at <= range.end;
    return (struct cursor){inside ? at : range.end, range.end, !inside};
}

static inline void cursor_fail(struct cursor *cursor) {
    cursor->failed = true;
    cursor->at = cursor->end;
}

/* Moves past `size` bytes, and returns a cursor over them. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size) {
    if (size > cursor->end - cursor->at) cursor_fail(cursor);
    if (cursor->failed) return *cursor;
    cursor->at += size;
    return (struct cursor){cursor->at - size, cursor->at, false};
}

static inline uint64_t cursor_unsigned(struct cursor *cursor, unsigned size) {
    struct cursor bytes = cursor_take(cursor, size);
    uint64_t value = 0;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no range holds address 0 */
    while (bytes.end > bytes.at) value = value << 8 | *(const uint8_t *)--bytes.end;
    return value;
}

static inline uint64_t extend_sign(uint64_t value, unsigned bits) {
    uint64_t sign = bits < 64 ? (uint64_t)1 << (bits - 1) : 0;
    return (value ^ sign) - sign;
}

/* Signed numbers are returned in two's complement, so that sums wrap as addresses do. */
static inline uint64_t cursor_signed(struct cursor *cursor, unsigned size) {
    return extend_sign(cursor_unsigned(cursor, size), size * 8);
}

static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_unsigned(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80) return is_signed ? extend_sign(value, shift + 7) : value;
    }
    cursor_fail(cursor);
    return 0;
}

static inline uint64_t cursor_uleb(struct cursor *cursor) { return cursor_leb(cursor, false); }
static inline uint64_t cursor_sleb(struct cursor *cursor) { return cursor_leb(cursor, true); }

#endif
