/* Which run and rank a process belongs to, from its launcher and its sampled ancestors. */
#ifndef EBS_LAUNCH_H
#define EBS_LAUNCH_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "runtime/system/text.h"

/* The variable through which a process's descendants learn of it. */
#define LAUNCH_VARIABLE "EBS_RUN"

enum { MAX_RUN_LENGTH = 100, LAUNCH_TEXT_SIZE = PATH_MAX + 256 };

struct launch {
    char run[MAX_RUN_LENGTH];
    bool run_reused; /* other launches may have the same `run` */
    bool has_rank;
    uint64_t rank, ranks; /* `ranks` is 0 if unknown */
    uint64_t leader;      /* the id of the first sampled process of this rank */
    uint64_t leader_pid;
    uint64_t launcher_variables; /* a digest of those that the leader had */
    char directory[PATH_MAX];    /* absolute */
    uint64_t directory_setting;  /* a digest of the PROFILEDIR that it came from */
};

/* `directory` is PROFILEDIR, and may be empty or relative. */
void launch_identify(struct launch *launch, char *const *environment, const char *directory);

bool launch_is_leader(const struct launch *launch);

/* Writes the "NAME=value" that descendants with this environment need. Signal-safe. */
void launch_export(struct launch *launch, char *const *environment, struct text *variable);

#endif
