#include "postproc/support/short_name.h"

#include <stdbool.h>
#include <string.h>

static const char ANONYMOUS[] = "(anonymous namespace)::";

/* The length of "operator<<" or the like at `at`, whose signs are no brackets; else 0. */
static size_t operator_length(const char *name, const char *at) {
    static const char *const SIGNS[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                        "<=",  ">=",  "->",  "()",  "<",  ">"};
    static const char WORD[] = "operator";
    if (*at != 'o' || !g_str_has_prefix(at, WORD)) return 0;
    if (at > name && (g_ascii_isalnum(at[-1]) || at[-1] == '_')) return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNS); i++)
        if (g_str_has_prefix(at + strlen(WORD), SIGNS[i])) return strlen(WORD) + strlen(SIGNS[i]);
    return 0;
}

/* What follows the bracket that pairs with the one at `at`, or NULL. */
static const char *skip_brackets(const char *name, const char *at) {
    bool angled = *at == '<';
    int angles = 0, rounds = 0;
    do {
        size_t length = operator_length(name, at);
        if (length) {
            at += length;
            continue;
        }
        rounds += (*at == '(') - (*at == ')');
        if (!rounds) angles += (*at == '<') - (*at == '>');
        if (!*at++) return NULL;
    } while (rounds > 0 || (angled && angles > 0));
    return at;
}

static const char *skip_qualifiers(const char *at) {
    static const char *const WORDS[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++)
        if (g_str_has_prefix(at, WORDS[i])) at += strlen(WORDS[i]);
    return at;
}

static bool append_without_brackets(GString *out, const char *name, enum name_form form) {
    bool no_parameters = form >= NAME_NO_PARAMETERS;
    for (const char *at = name; *at;) {
        size_t length = operator_length(name, at);
        /* In "[GPU] <x>" or "f (x)", the brackets are not C++'s. */
        bool attached = at > name && (at[-1] != ' ' || (at > name + 1 && at[-2] == '<'));
        if (no_parameters && g_str_has_prefix(at, ANONYMOUS)) {
            at += strlen(ANONYMOUS);
        } else if (!length && attached && (*at == '<' || (*at == '(' && no_parameters))) {
            const char *end = skip_brackets(name, at);
            if (!end) return false;
            if (*at == '<') g_string_append(out, "<>");
            at = *at == '<' ? end : skip_qualifiers(end);
        } else {
            g_string_append_len(out, at, MAX(length, 1));
            at += MAX(length, 1);
        }
    }
    return true;
}

/* A lambda is known by the function that holds it, so it does not count as a part. */
static void keep_last_parts(GString *out, size_t start, unsigned count) {
    const char *mark_end = out->str[start] == '[' ? strstr(out->str + start, "] ") : NULL;
    if (mark_end) start = mark_end + 2 - out->str;
    const char *name = out->str + start, *lambda = strstr(name, "::{lambda");
    const char *at = lambda ? lambda : out->str + out->len;
    while (at && count--) at = g_strrstr_len(name, at - name, "::");
    if (at) g_string_erase(out, start, at + 2 - name);
}

void append_name_form(GString *out, const char *name, enum name_form form) {
    size_t start = out->len;
    if (form == NAME_WHOLE || !append_without_brackets(out, name, form))
        g_string_append(g_string_truncate(out, start), name);
    else if (form >= NAME_NO_NAMESPACES)
        keep_last_parts(out, start, form == NAME_ALONE ? 1 : 2);
}
