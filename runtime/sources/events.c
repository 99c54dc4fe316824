#include "runtime/sources/events.h"

#include <errno.h>
#include <string.h>

#include "runtime/sources/perf_event.h"

enum { TRIAL_PERIOD = 1000000 };

struct generic_event {
    const char *name; /* perf's */
    const char *preset;
    uint32_t type;
    uint64_t config;
};

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config
#define READ_MISSES(cache)                                                                         \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 |           \
                            PERF_COUNT_HW_CACHE_RESULT_MISS << 16

/* A preset is given only where the kernel's event means the same on every processor. */
static const struct generic_event generic_events[] = {
    {"cycles", "PAPI_TOT_CYC", HARDWARE(CPU_CYCLES)},
    {"instructions", "PAPI_TOT_INS", HARDWARE(INSTRUCTIONS)},
    {"ref-cycles", "PAPI_REF_CYC", HARDWARE(REF_CPU_CYCLES)},
    {"branches", "PAPI_BR_INS", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", "PAPI_BR_MSP", HARDWARE(BRANCH_MISSES)},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES)},
    {"L1-dcache-load-misses", "PAPI_L1_LDM", READ_MISSES(L1D)},
    {"L1-icache-load-misses", "PAPI_L1_ICM", READ_MISSES(L1I)},
    {"LLC-load-misses", NULL, READ_MISSES(LL)},
    {"dTLB-load-misses", NULL, READ_MISSES(DTLB)},
    {"iTLB-load-misses", "PAPI_TLB_IM", READ_MISSES(ITLB)},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK)},
    {"page-faults", NULL, SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ)},
};

/* PAPI calls the kernel's events perf::NAME. */
static const struct generic_event *find_generic(const char *name) {
    const char *bare = after_prefix(name, "perf::") ? after_prefix(name, "perf::") : name;
    for (size_t i = 0; i < COUNT_OF(generic_events); i++) {
        const struct generic_event *event = &generic_events[i];
        if (!strcasecmp(bare, event->name) || (event->preset && !strcmp(name, event->preset)))
            return event;
    }
    return NULL;
}

static const char *try_papi(const char *name, uint64_t period, struct event_choice *choice) {
    struct papi_event event;
    const char *problem = papi_load();
    if (problem || (problem = papi_open(&event, name, (int)period))) return problem;
    *choice = (struct event_choice){true, event.requests};
    papi_close(&event);
    return NULL;
}

#define NO_COUNTER "this machine has no such counter (virtual machines often have none)"

static const char *try_kernel(void) {
    if (perf_event_probe(perf_user_event(SOFTWARE(TASK_CLOCK), TRIAL_PERIOD)) == 0) return NULL;
    return "perf_event_open is forbidden, by kernel.perf_event_paranoid above 2 or by a "
           "container's seccomp filter";
}

const char *event_as_sum(const char *name, struct event_sum *sum) {
    const struct generic_event *generic = find_generic(name);
    /* Those are read without perf_event_open. */
    bool is_software = generic && generic->type == PERF_TYPE_SOFTWARE;
    const char *problem = is_software ? NULL : try_kernel();
    if (problem) return problem;
    if (!generic || (generic->preset && !strcmp(name, generic->preset))) {
        if (!(problem = papi_load())) problem = papi_as_sum(name, sum);
        if (!problem || !generic) return problem;
    }
    *sum = (struct event_sum){1, {1}, {perf_user_event(generic->type, generic->config, 0)}};
    return is_software || perf_event_probe(sum->events[0]) == 0 ? NULL : NO_COUNTER;
}

const char *event_try(const char *name, uint64_t period, struct event_choice *choice) {
    const char *refusal = try_kernel();
    if (refusal) return refusal;
    const struct generic_event *generic = find_generic(name);
    bool is_perf_name = generic && !strcasecmp(name, generic->name);
    const char *problem = is_perf_name ? "" : try_papi(name, period, choice);
    if (!problem || !generic) return problem;

    struct perf_event_attr attributes = perf_user_event(generic->type, generic->config, period);
    /* Sharing a register in turns would lose samples unnoticed. */
    attributes.pinned = generic->type != PERF_TYPE_SOFTWARE;
    *choice = (struct event_choice){false, {.attributes = attributes}};
    long result = perf_event_probe(attributes);
    if (result == 0) return NULL;
    return result == -EOPNOTSUPP ? "this machine's counters cannot interrupt" : NO_COUNTER;
}

void events_survey(void (*visit)(const char *name, const char *problem, void *data), void *data) {
    struct event_choice choice;
    for (size_t i = 0; i < COUNT_OF(generic_events); i++) {
        const char *names[] = {generic_events[i].name, generic_events[i].preset};
        for (size_t j = 0; j < COUNT_OF(names) && names[j]; j++)
            visit(names[j], event_try(names[j], TRIAL_PERIOD, &choice), data);
    }
    char name[PAPI_NAME_SIZE];
    for (int code = 0; papi_next_preset(&code, name);)
        if (!find_generic(name)) visit(name, event_try(name, TRIAL_PERIOD, &choice), data);
}

static void add_if_working(const char *name, const char *problem, void *list) {
    if (!problem) text_add(list, ", %s", name);
}

bool event_choose(const struct settings *settings, struct event_choice *choice,
                  struct text *problem) {
    const char *cause = event_try(settings->source_name, settings->period, choice);
    if (!cause) return true;
    text_add(problem, "%s=%s cannot be used: %s. These work here: itimer, cputime",
             setting_definitions[SETTING_SOURCE].variable, settings->source_name, cause);
    events_survey(add_if_working, problem);
    return false;
}
