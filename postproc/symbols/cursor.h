/* Bounds-checked reading of little-endian section data. A read past the end gives zero, marks the
 * cursor as failed, and leaves it at the end. */
#ifndef EBS_SYMBOLS_CURSOR_H
#define EBS_SYMBOLS_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline bool cursor_done(const struct cursor *cursor) { return cursor->at == cursor->end; }

static inline void cursor_fail(struct cursor *cursor) {
    cursor->at = cursor->end;
    cursor->failed = true;
}

/* Skips `size` bytes, and returns a cursor over them. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size) {
    if (size > (uint64_t)(cursor->end - cursor->at)) {
        cursor_fail(cursor);
        return *cursor;
    }
    const uint8_t *start = cursor->at;
    if (size) cursor->at += size;
    return (struct cursor){start, cursor->at, cursor->failed};
}

static inline uint8_t cursor_byte(struct cursor *cursor) {
    if (!cursor_done(cursor)) return *cursor->at++;
    cursor_fail(cursor);
    return 0;
}

static inline uint64_t cursor_fixed(struct cursor *cursor, unsigned size) {
    uint64_t value = 0;
    for (unsigned i = 0; i < size && i < 8; i++) value |= (uint64_t)cursor_byte(cursor) << 8 * i;
    return value;
}

/* A LEB128 number; a signed one in two's complement. */
static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        return is_signed && (byte & 0x40) ? value | ~UINT64_C(0x7f) << shift : value;
    }
    cursor_fail(cursor);
    return 0;
}

static inline const char *cursor_string(struct cursor *cursor) {
    const uint8_t *start = cursor->at;
    const uint8_t *nul = cursor_done(cursor) ? NULL : memchr(start, 0, cursor->end - start);
    if (!nul) {
        cursor_fail(cursor);
        return "";
    }
    cursor->at = nul + 1;
    return (const char *)start;
}

#endif
