#include "postproc/write/places.h"

#include "postproc/support/messages.h"

#include <inttypes.h>

/* The index of the setting's value in `words`, in any case, or -1. */
static int find_word(const char *value, const char *const *words) {
    g_autofree char *word = g_strstrip(g_strdup(value));
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(word, words[i]) == 0) return i;
    return -1;
}

struct place_rules place_rules_of(const struct run *run) {
    static const char *const RESOLUTIONS[] = {"line", "function", "function_line", "file", NULL};
    static const char *const TRUTHS[] = {"1", "yes", "true", "on", NULL};
    const char *name = run_setting(run, "TAU_EBS_RESOLUTION");
    const char *keep = run_setting(run, "TAU_EBS_KEEP_UNRESOLVED_ADDR");
    int resolution = name ? find_word(name, RESOLUTIONS) : RESOLUTION_LINE;
    if (resolution < 0)
        fail("TAU_EBS_RESOLUTION must be line, function, function_line or file, not \"%s\"", name);
    return (struct place_rules){.modules = &run->modules,
                                .resolution = resolution,
                                .keep_addresses = keep && find_word(keep, TRUTHS) >= 0};
}

struct place place_of(const struct place_rules *rules, const struct frame *frame,
                      const struct function *function) {
    bool by_function =
        rules->resolution == RESOLUTION_FUNCTION || rules->resolution == RESOLUTION_FUNCTION_LINE;
    if (by_function && function->file)
        return (struct place){function->file,
                              rules->resolution == RESOLUTION_FUNCTION ? 0 : function->line};
    if (frame->file)
        return (struct place){frame->file, rules->resolution == RESOLUTION_LINE ? frame->line : 0};
    return (struct place){modules_get(rules->modules, function->module)->path, 0};
}

void append_kept_address(GString *text, const struct place_rules *rules, const struct frame *frame,
                         const struct function *function) {
    if (rules->keep_addresses && !function->named)
        g_string_append_printf(text, " ADDR 0x%" PRIx64, frame->address);
}
