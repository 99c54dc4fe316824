/* The user's settings: one table, from which tau_exec's flags and help also come. */
#ifndef EBS_SETTINGS_H
#define EBS_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/settings/config_file.h"

enum setting_id {
    SETTING_SAMPLING,
    SETTING_SOURCE,
    SETTING_PERIOD,
    SETTING_UNWIND,
    SETTING_UNWIND_DEPTH,
    SETTING_METRICS,
    SETTING_DELAY,
    SETTING_DURATION,
    SETTING_RANKS,
    SETTING_RESOLUTION,
    SETTING_KEEP_UNRESOLVED,
    SETTING_EXECUTABLE,
    SETTING_CUPTI,
    SETTING_CUPTI_PC,
    SETTING_CUPTI_PC_PERIOD,
    SETTING_CUPTI_PC_HWB,
    SETTING_GPU_METRICS,
    SETTING_GPU_KERNELS,
    SETTING_GPU_LAUNCHES,
    SETTING_OPENACC,
    SETTING_DIRECTORY,
    SETTING_CONFIG,
    SETTING_VERBOSE,
    SETTING_COUNT
};

struct setting_definition {
    const char *variable;
    const char *flag;        /* tau_exec's, or NULL */
    const char *placeholder; /* for the value in help; NULL for a boolean */
    const char *help;
};

extern const struct setting_definition setting_definitions[SETTING_COUNT];

enum source_kind { SOURCE_ITIMER, SOURCE_CPUTIME, SOURCE_COUNTER, SOURCE_NONE };

enum { MAX_SETTING_LENGTH = 4000 };

struct gpu_settings {
    bool traces, samples;
    uint64_t period;    /* the logarithm of the cycles between samples; 0 for the default */
    uint64_t buffer_mb; /* 0 for the default */
    const char *metrics, *kernels; /* lists, which may be empty */
    uint64_t launches;             /* the most of one kernel whose counters are measured */
};

struct settings {
    struct config_file file; /* read it first; the environment wins over it */
    /* The text of each setting without the blanks around it; empty if it was not given. */
    char given[SETTING_COUNT][MAX_SETTING_LENGTH + 1];
    bool sampling, verbose;
    enum source_kind source;
    const char *source_name;
    uint64_t period;                /* microseconds, or a counter's events */
    unsigned max_depth;             /* 0 for whole stacks */
    uint64_t delay_ns, duration_ns; /* 0 for none */
    struct gpu_settings gpu;
    bool openacc;
};

/* Looks a variable up in a list like `environ`; getenv() is one of the things programs replace. */
const char *environment_value(char *const *environment, const char *name);

/* Returns false, with a sentence in `problem`, if a setting is bad. With sampling off, the others
 * are not looked at. */
bool settings_read(struct settings *settings, char *const *environment, struct text *problem);

/* Then reads those that also hold for timers alone. */
bool settings_read_for_probes(struct settings *settings, char *const *environment,
                              struct text *problem);

bool settings_choose_rank(const struct settings *settings, uint64_t rank);

#endif
