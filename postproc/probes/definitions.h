/* What a def file says of timers, user events, metrics and metadata. */
#ifndef EBS_PROBE_DEFINITIONS_H
#define EBS_PROBE_DEFINITIONS_H

#include "postproc/read/modules.h"

/* Starts zeroed; each member is NULL until it has an entry. The texts are interned, as thousands of
 * ranks have the same, and ids without a line are NULL. */
struct probe_definitions {
    GPtrArray *timers;  /* "GROUP NAME" */
    GPtrArray *events;  /* "NAME" */
    GPtrArray *metrics; /* "UNIT NAME", by its place in a record */
    GTree *metadata;
};

bool probe_definitions_know(const char *key);

/* Returns false if the value is malformed. */
bool probe_definitions_take(struct probe_definitions *definitions, const char *key, char *value);
void probe_definitions_clear(struct probe_definitions *definitions);

/* The text with this id in one of the arrays, or NULL. */
const char *probe_text(const GPtrArray *texts, uint64_t id);

/* What follows the first word of a timer's or metric's text. */
const char *probe_name(const char *text);

/* Extends a process's map, so that the frames of timers and OpenMP waits become marks. */
void probe_definitions_map(const struct probe_definitions *definitions, GArray *map,
                           struct modules *modules);

#endif
