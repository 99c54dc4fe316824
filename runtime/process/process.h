/* The runtime's start, and what is common to the process. */
#ifndef EBS_PROCESS_H
#define EBS_PROCESS_H

#include "runtime/settings/launch.h"
#include "runtime/settings/settings.h"
#include "runtime/sources/source.h"

extern struct process {
    /* NULL while nothing is recorded; the wrappers then only pass their calls on. */
    const struct source *source;
    long pid; /* 0 if this process has no trace */
    _Atomic bool has_warned_of_loss;
    struct settings settings;
    struct launch launch;
} process;

/* Reads the settings and starts sampling, if they ask for it. Only the first call does anything. */
void process_start(void);

/* The program has called a probe: records it without samples, if it is not being sampled. */
void process_start_for_probes(void);

/* False in a child that shares or has copied our memory without our knowing. Signal-safe. */
bool process_is_sampled(void);

/* Tells the user now, and the report later. `message` is a constant. Signal-safe. */
void process_warn(const char *message);

/* The same, where threads' work is missing from the trace. The report lists it as lost. */
void process_warn_of_loss(const char *message);

/* Tells the user why a process in which the runtime did not start has no trace. */
void process_decline(const char *message);

#endif
