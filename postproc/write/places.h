/* How finely the files for viewers tell code apart. */
#ifndef EBS_PLACES_H
#define EBS_PLACES_H

#include "postproc/read/runs.h"
#include "postproc/tree/names.h"

/* TAU's name for the root of each thread. */
#define ROOT_TIMER ".TAU application"

enum resolution { RESOLUTION_LINE, RESOLUTION_FUNCTION, RESOLUTION_FUNCTION_LINE, RESOLUTION_FILE };

struct place_rules {
    const struct modules *modules;
    enum resolution resolution;
    bool keep_addresses; /* of code without a name */
    bool whole_paths;    /* in ebstrace.processed files */
};

/* From TAU_EBS_RESOLUTION and TAU_EBS_KEEP_UNRESOLVED_ADDR. Fails on a bad value. */
struct place_rules place_rules_of(const struct run *run);

struct place {
    const char *file; /* the module's path where there is no line data */
    uint32_t line;    /* 0 for none */
};

struct place place_of(const struct place_rules *rules, const struct frame *frame,
                      const struct function *function);

/* Appends " ADDR 0x...", if the frame has no name and the rules keep its address. */
void append_kept_address(GString *text, const struct place_rules *rules, const struct frame *frame,
                         const struct function *function);

#endif
