#include "runtime/settings/spelling.h"

#include <string.h>

#include "runtime/system/system.h"

enum { MAX_NAME = 128 };

size_t edit_distance(const char *name, const char *other) {
    size_t row[MAX_NAME], length = min_u64(strlen(name), MAX_NAME - 1);
    for (size_t i = 0; i <= length; i++) row[i] = i;
    for (; *other; other++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (name[i - 1] != *other);
            diagonal = row[i];
            row[i] = min_u64(replaced, min_u64(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static bool find_in(char *const *entries, struct text *hint) {
    for (; entries && *entries; entries++) {
        /* TAU's TAU_EBS_INCLUSIVE is spelt right, and has no effect there either. */
        if (!after_prefix(*entries, "TAU_EBS_") || after_prefix(*entries, "TAU_EBS_INCLUSIVE="))
            continue;
        TEXT_BUFFER(name, MAX_NAME);
        text_add(&name, "%s", *entries);
        name.bytes[strcspn(name.bytes, "=")] = 0;
        const char *nearest = NULL;
        size_t least = SIZE_MAX;
        for (int id = 0; id < SETTING_COUNT; id++) {
            size_t distance = edit_distance(name.bytes, setting_definitions[id].variable);
            if (distance < least) least = distance, nearest = setting_definitions[id].variable;
        }
        if (least == 0) continue;
        text_add(hint, "%s is not a setting, and is ignored; did you mean %s?", name.bytes,
                 nearest);
        return true;
    }
    return false;
}

bool settings_find_misspelt(const struct settings *settings, char *const *environment,
                            struct text *hint) {
    return find_in(environment, hint) || find_in(settings->file.entries, hint);
}
