#ifndef EBS_SPELLING_H
#define EBS_SPELLING_H

#include "runtime/settings/settings.h"

/* Whether the environment or tau.conf sets a TAU_EBS_ variable that does not exist. If so, `hint`
 * gets a sentence with the nearest that does. */
bool settings_find_misspelt(const struct settings *settings, char *const *environment,
                            struct text *hint);

/* The edits that turn one into the other. Of a long `name`, only the start counts. */
size_t edit_distance(const char *name, const char *other);

#endif
