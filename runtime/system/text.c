#include "runtime/system/text.h"

#include <errno.h>

#include "runtime/system/system.h"

static void add_character(struct text *text, char character) {
    if (text_is_full(text)) return;
    text->bytes[text->length++] = character;
    text->bytes[text->length] = 0;
}

static void add_number(struct text *text, uint64_t number, unsigned base) {
    if (number >= base) add_number(text, number / base, base);
    add_character(text, "0123456789abcdef"[number % base]);
}

void text_add_list(struct text *text, const char *format, va_list arguments) {
    for (; *format; format++) {
        if (*format != '%') {
            add_character(text, *format);
        } else if (*++format == 's') {
            for (const char *at = va_arg(arguments, const char *); *at; at++)
                add_character(text, *at);
        } else if (*format == 'u') {
            add_number(text, va_arg(arguments, unsigned), 10);
        } else {
            add_number(text, va_arg(arguments, unsigned long), *++format == 'x' ? 16 : 10);
        }
    }
}

void text_add(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

void text_end_line(struct text *text, const char *value) {
    /* A value that is too long is cut, so that the line still ends. */
    for (; *value && text->length + sizeof "\\n\n" <= text->capacity; value++) {
        if (*value == '\\' || *value == '\n') add_character(text, '\\');
        add_character(text, *value == '\n' ? 'n' : *value);
    }
    add_character(text, '\n');
}

static unsigned digit_value(char digit) {
    if (digit >= '0' && digit <= '9') return digit - '0';
    return digit >= 'a' && digit <= 'f' ? (unsigned)digit - 'a' + 10 : ~0U;
}

bool parse_number(const char **cursor, unsigned base, uint64_t *number) {
    const char *start = *cursor;
    for (*number = 0; digit_value(**cursor) < base; ++*cursor)
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit_value(**cursor), number))
            return false;
    return *cursor != start;
}

bool parse_decimal(const char *text, uint64_t *number) {
    return text && parse_number(&text, 10, number) && !*text;
}

const char *after_prefix(const char *text, const char *prefix) {
    while (*prefix)
        if (*text++ != *prefix++) return NULL;
    return text;
}

uint64_t hash_text(uint64_t seed, const char *text) {
    for (; *text; text++) seed = mix_bits(seed + (unsigned char)*text);
    return seed;
}

const char *error_text(long negated_error) {
    switch (-negated_error) {
    case EACCES:
    case EPERM:
        return "permission denied";
    case EROFS:
        return "read-only file system";
    case ENOSPC:
        return "no space left on the device";
    case EDQUOT:
        return "disk quota exceeded";
    case EFBIG:
        return "file size limit exceeded (ulimit -f)";
    case EMFILE:
    case ENFILE:
        return "too many open files (ulimit -n)";
    case ENOENT:
        return "no such file or directory";
    case EISDIR:
        return "it is a directory";
    case ENOTDIR:
        return "not a directory";
    case ENAMETOOLONG:
        return "the name is too long";
    case ENOMEM:
        return "out of memory";
    case EAGAIN:
        return "out of resources";
    case ENOSYS:
    case EOPNOTSUPP:
        return "not supported";
    case EBUSY:
        return "the file system does not keep up";
    default:
        return "input/output error";
    }
}
