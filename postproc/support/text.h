/* Text that came from the user's program, made safe for an output. */
#ifndef EBS_SUPPORT_TEXT_H
#define EBS_SUPPORT_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Appends `text`, with \xHH in place of control characters, of bytes that are not UTF-8, and of
 * the characters in `reserved`. A format that reserves '=' only reserves it in "=>". */
void append_text(GString *out, const char *text, const char *reserved);

/* Cuts what follows `from` to at most `limit` bytes, the last three being "...". */
void shorten_text(GString *text, size_t from, size_t limit);

/* In decimal; several times as fast as printf. */
void append_number(GString *text, uint64_t number);

/* The part of `path` after its last slash. */
const char *base_name(const char *path);

/* `prefixes` ends with NULL. */
bool has_any_prefix(const char *text, const char *const *prefixes);

/* "s" unless `count` is 1. */
const char *plural(uint64_t count);

/* ISO 8601 in whole seconds, in local time or UTC. The caller frees it. */
char *format_date(uint64_t epoch_us, gboolean local);

/* Gives each distinct string a dense number, from 0. */
struct string_table {
    GHashTable *numbers;
    GPtrArray *strings;
};

void string_table_init(struct string_table *table);
void string_table_clear(struct string_table *table);
uint32_t string_table_add(struct string_table *table, const char *string);

#endif
