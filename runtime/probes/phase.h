/* The part of the run that is recorded: after the delay, for the duration, outside pauses.
 * All is signal-safe. */
#ifndef EBS_PHASE_H
#define EBS_PHASE_H

#include "runtime/process/thread.h"
#include "runtime/settings/settings.h"

/* Call first, with the time at which the process started. */
void phase_start(const struct settings *settings, uint64_t start_ns);

bool phase_includes(const struct thread *thread, uint64_t time_ns);

/* When the delay or the duration next ends after `time_ns`; UINT64_MAX for never. */
uint64_t phase_next_edge(uint64_t time_ns);

/* For all threads. Resuming also ends what is left of the delay. */
void phase_set_paused(bool paused);

/* For the thread with this number. */
void phase_set_suspended(unsigned number, bool suspended);

#endif
