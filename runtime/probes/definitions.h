/* The names of the process's timers, user events and metadata, and their lines in the def file.
 * Any sampled thread may call these at any time: they take no lock. */
#ifndef EBS_DEFINITIONS_H
#define EBS_DEFINITIONS_H

#include <stdint.h>

/* Longer names are cut. Beyond the limit, all new names of a kind share one definition. */
enum { MAX_NAME_LENGTH = 2000, MAX_DEFINITIONS = 1 << 16 };

enum definition_kind { DEFINES_TIMER, DEFINES_EVENT, DEFINES_METADATA, DEFINITION_KINDS };

/* It is never freed. */
struct definition {
    struct definition *next;
    enum definition_kind kind;
    uint32_t id;
    const char *name;
    const char *_Atomic detail; /* a timer's group, or the value of metadata */
};

/* Stands for the timers that a path has no room for. */
extern const struct definition omitted_timers;

/* `detail` is used only if the name is new. Never NULL. */
const struct definition *define(enum definition_kind kind, const char *name, const char *detail);

void define_metadata(const char *key, const char *value);

/* Starts a process's def file off with its metrics, and with the names that its parent had. */
void definitions_write_all(void);

#endif
