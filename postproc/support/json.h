/* JSON is Jansson's job. Its json_string() refuses bytes that are not UTF-8, so use this. */
#ifndef EBS_JSON_H
#define EBS_JSON_H

#include "postproc/support/text.h"

#include <jansson.h>

/* Text from the user's program, escaped as by append_text(). NULL becomes null. */
static inline json_t *json_text(const char *text) {
    if (!text) return json_null();
    g_autoptr(GString) safe = g_string_new(NULL);
    append_text(safe, text, "");
    return json_stringn(safe->str, safe->len);
}

#endif
