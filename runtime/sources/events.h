/* Which counters work here, and through what. tau_exec uses this too. */
#ifndef EBS_EVENTS_H
#define EBS_EVENTS_H

#include "runtime/settings/settings.h"
#include "runtime/sources/papi.h"

struct event_choice {
    bool through_papi;
    struct papi_requests requests; /* without PAPI, only the attributes */
};

/* Tries PAPI, and then the kernel's generic events, which work even where PAPI is older than the
 * processor. Returns NULL, or why the event cannot be used. */
const char *event_try(const char *name, uint64_t period, struct event_choice *choice);

/* The same for the user's setting; `problem` gets the cause, and the sources that do work. */
bool event_choose(const struct settings *settings, struct event_choice *choice,
                  struct text *problem);

/* The same for an event that is only to be read. It may be derived from several. */
const char *event_as_sum(const char *name, struct event_sum *sum);

/* Visits each event that is worth trying, with what event_try() says of it. */
void events_survey(void (*visit)(const char *name, const char *problem, void *data), void *data);

#endif
