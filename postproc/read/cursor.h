/* The one way to take bytes from a raw trace. A read past the end gives 0 and sets `failed`, so a
 * parser need check only once for each record. */
#ifndef EBS_CURSOR_H
#define EBS_CURSOR_H

#include "runtime/trace/format.h"

#include <stdbool.h>

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline bool cursor_at_end(const struct cursor *cursor) { return cursor->at == cursor->end; }

static inline uint8_t cursor_byte(struct cursor *cursor) {
    if (__builtin_expect(cursor->at < cursor->end, 1)) return *cursor->at++;
    cursor->failed = true;
    return 0;
}

static inline uint64_t cursor_varint(struct cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 7 * EBS_MAX_VARINT; shift += 7) {
        uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    cursor->failed = true;
    return 0;
}

static inline uint64_t cursor_difference(struct cursor *cursor) {
    return ebs_unzigzag(cursor_varint(cursor));
}

/* Steps over `length` bytes, and returns a cursor that covers just them. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t length) {
    if (length > (size_t)(cursor->end - cursor->at)) {
        cursor->failed = true;
        length = 0;
    }
    cursor->at += length;
    return (struct cursor){.at = cursor->at - length, .end = cursor->at};
}

#endif
