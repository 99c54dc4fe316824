/* Signal-safe text. */
#ifndef EBS_TEXT_H
#define EBS_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A string that grows in the caller's buffer. It always ends in NUL; what does not fit is cut. */
struct text {
    char *bytes;
    size_t length, capacity;
};

#define TEXT_BUFFER(name, size)                                                                    \
    char name##_bytes[size];                                                                       \
    struct text name = text_in(name##_bytes, sizeof name##_bytes)

static inline struct text text_in(char *bytes, size_t capacity) {
    bytes[0] = 0;
    return (struct text){bytes, 0, capacity};
}

static inline bool text_is_full(const struct text *text) {
    return text->length + 1 == text->capacity;
}

/* Knows %s, %u, %lu and %lx. */
void text_add(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_add_list(struct text *text, const char *format, va_list arguments);

/* Adds `value`, escaped as the def and map files want it, and ends the line. */
void text_end_line(struct text *text, const char *value);

/* Reads digits at *cursor and moves past them. Fails if there are none, or on overflow. */
bool parse_number(const char **cursor, unsigned base, uint64_t *number);

/* The same for a whole string, which may be NULL. */
bool parse_decimal(const char *text, uint64_t *number);

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *after_prefix(const char *text, const char *prefix);

uint64_t hash_text(uint64_t seed, const char *text);

/* In words, for the errors that the runtime can meet. */
const char *error_text(long negated_error);

#endif
