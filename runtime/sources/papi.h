/* PAPI, loaded when it is asked for. Any release from 5 on will do, whichever we were built with.
 */
#ifndef EBS_PAPI_H
#define EBS_PAPI_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "runtime/system/system.h"

/* What PAPI asks of the kernel while it sets an event up, as our wrappers see it. The overflows are
 * then sent to our handler, and PAPI's is never installed: its signal would kill the program if
 * left pending, and it can deadlock, as its thread-local data are allocated on demand. */
struct papi_requests {
    struct perf_event_attr attributes;
    long descriptor;
};

/* Where the wrappers put them; NULL while this thread is not in PAPI. */
extern THREAD_LOCAL struct papi_requests *papi_requests;

/* Stands in for PAPI's call of perf_event_open. */
long papi_open_in_kernel(const struct perf_event_attr *attributes, long b, long c, long d, long e);

#define PAPI_UNSEEN "PAPI events need libebs to be loaded before libc: use tau_exec"

struct papi_event {
    int set;
    struct papi_requests requests;
};

/* Functions that return text return NULL on success, and otherwise the cause. */
const char *papi_load(void);
void papi_unload(void);

/* Without the prefix that TAU gives native events. */
const char *papi_bare_name(const char *name);

/* Whether the program has PAPI among its own libraries. */
bool papi_is_the_programs(void);

/* For the calling thread. The event is not started; with a period of 0, it cannot overflow. */
const char *papi_open(struct papi_event *event, const char *name, int period);
void papi_close(struct papi_event *event);
void papi_leave_thread(void);

/* An event as the kernel's events that it is made of, each times a factor. */
enum { MAX_EVENT_TERMS = 12 };
struct event_sum {
    unsigned count;
    double factors[MAX_EVENT_TERMS];
    struct perf_event_attr events[MAX_EVENT_TERMS];
};

const char *papi_as_sum(const char *name, struct event_sum *sum);

/* Gives the names of the presets that this machine has. Start with *code at 0. */
enum { PAPI_NAME_SIZE = 1024 };
bool papi_next_preset(int *code, char name[PAPI_NAME_SIZE]);

#endif
