#include "postproc/support/text.h"

#include <string.h>

/* The length of the character at `at`, or 0 if its first byte must be escaped. */
static size_t plain_length(const char *at, const char *reserved) {
    if (*at == '=' && at[1] != '>') return 1;
    if (g_ascii_isprint(*at)) return !strchr(reserved, *at);
    gunichar character = g_utf8_get_char_validated(at, -1);
    if (!g_unichar_validate(character) || g_unichar_iscntrl(character)) return 0;
    return g_utf8_next_char(at) - at;
}

void append_text(GString *out, const char *text, const char *reserved) {
    while (*text) {
        const char *start = text;
        for (size_t length; *text && (length = plain_length(text, reserved));) text += length;
        g_string_append_len(out, start, text - start);
        if (*text) g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
    }
}

void shorten_text(GString *text, size_t from, size_t limit) {
    if (text->len - from <= limit) return;
    const char *end = g_utf8_prev_char(text->str + from + limit - 2);
    g_string_append(g_string_truncate(text, end - text->str), "...");
}

void append_number(GString *text, uint64_t number) {
    char digits[20], *end = digits + sizeof digits, *first = end;
    /* Short numbers divide faster, and independently. */
    for (; number >= 10000; number /= 10000)
        for (unsigned part = number % 10000, i = 0; i < 4; i++, part /= 10)
            *--first = (char)('0' + part % 10);
    do {
        *--first = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    g_string_append_len(text, first, end - first);
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

char *format_date(uint64_t epoch_us, gboolean local) {
    gint64 seconds = epoch_us / G_USEC_PER_SEC;
    g_autoptr(GDateTime) date =
        local ? g_date_time_new_from_unix_local(seconds) : g_date_time_new_from_unix_utc(seconds);
    if (!date || !epoch_us) return g_strdup("unknown");
    return g_date_time_format(date, local ? "%FT%T%:z" : "%FT%TZ");
}

void string_table_init(struct string_table *table) {
    table->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    table->strings = g_ptr_array_new_with_free_func(g_free);
}

void string_table_clear(struct string_table *table) {
    g_hash_table_unref(table->numbers);
    g_ptr_array_unref(table->strings);
}

uint32_t string_table_add(struct string_table *table, const char *string) {
    void *number;
    if (g_hash_table_lookup_extended(table->numbers, string, NULL, &number))
        return GPOINTER_TO_UINT(number);
    char *copy = g_strdup(string);
    g_hash_table_insert(table->numbers, copy, GUINT_TO_POINTER(table->strings->len));
    g_ptr_array_add(table->strings, copy);
    return table->strings->len - 1;
}

bool has_any_prefix(const char *text, const char *const *prefixes) {
    while (*prefixes && !g_str_has_prefix(text, *prefixes)) prefixes++;
    return *prefixes;
}
