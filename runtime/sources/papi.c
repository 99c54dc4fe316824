#include "runtime/sources/papi.h"

#include <string.h>

#include "config.h"
#include "runtime/sources/formula.h"
#include "runtime/sources/perf_event.h"
#include "runtime/system/library.h"
#include "runtime/system/text.h"

/* From papi.h; they have not changed since PAPI 5. */
enum { PAPI_OK = 0, PAPI_EINVAL = -1, PAPI_NULL = -1, PAPI_PRESET_ENUM_AVAIL = 2 };
enum { PAPI_ENUM_FIRST = 1, PAPI_PRESET_MASK = INT32_MIN };
enum { OLDEST_MAJOR = 5, NEWEST_MAJOR = 15, MINORS = 16 };

/* The start of PAPI_event_info_t, and room for the rest, which grows. */
struct event_info {
    unsigned code;
    char texts[1024 + 64 + 1024];
    int component;
    char units[64];
    int properties[6];
    unsigned count, type;
    char derived[64], postfix[256];
    int terms[MAX_EVENT_TERMS];
    char term_names[MAX_EVENT_TERMS][256];
    char rest[256 << 10];
};

typedef void papi_overflow_function(int set, void *address, long long vector, void *context);

#define PAPI_FUNCTIONS(X)                                                                          \
    X(int, library_init, int)                                                                      \
    X(int, thread_init, unsigned long (*)(void))                                                   \
    X(int, register_thread, void)                                                                  \
    X(int, unregister_thread, void)                                                                \
    X(void, shutdown, void)                                                                        \
    X(char *, strerror, int)                                                                       \
    X(int, event_name_to_code, const char *, int *)                                                \
    X(int, event_code_to_name, int, char *)                                                        \
    X(int, enum_event, int *, int)                                                                 \
    X(int, get_event_component, int)                                                               \
    X(int, create_eventset, int *)                                                                 \
    X(int, add_event, int, int)                                                                    \
    X(int, overflow, int, int, int, int, papi_overflow_function *)                                 \
    X(int, get_event_info, int, struct event_info *)                                               \
    X(int, cleanup_eventset, int)                                                                  \
    X(int, destroy_eventset, int *)

#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT: no expression */
static struct { PAPI_FUNCTIONS(DECLARE) } papi;

THREAD_LOCAL struct papi_requests *papi_requests;
static bool loaded;

/* Unlike pthread_self(), it is not soon used again. */
static unsigned long thread_id(void) { return SYS(gettid); }

bool papi_is_the_programs(void) { return library_symbol(NULL, "PAPI_library_init"); }

static const char *find_functions(void) {
    static const char *const names[] = {PAPI_LIBRARIES};
    void *library = NULL;
    if (!*names[0]) return "ebs was configured without PAPI";
    for (size_t i = 0; i < COUNT_OF(names) && !library && !papi_is_the_programs(); i++)
        library = library_open(names[i]);
#define FIND(result, name, ...)                                                                    \
    if (!(papi.name = library_symbol(library, "PAPI_" #name)))                                     \
        return "PAPI could not be loaded (put libpapi.so in LD_LIBRARY_PATH)";
    PAPI_FUNCTIONS(FIND)
    return NULL;
}

const char *papi_load(void) {
    if (loaded) return NULL;
    const char *problem = find_functions();
    if (problem) return problem;
    /* It answers PAPI_EINVAL, and does nothing, until it is told its own version. */
    int result = PAPI_EINVAL;
    for (int i = OLDEST_MAJOR * MINORS; i <= NEWEST_MAJOR * MINORS && result == PAPI_EINVAL; i++)
        result = papi.library_init(i / MINORS << 24 | i % MINORS << 16);
    loaded = result > 0 && papi.thread_init(thread_id) == PAPI_OK;
    return loaded ? NULL : "PAPI failed to start";
}

void papi_unload(void) {
    if (loaded) papi.shutdown();
    loaded = false;
}

long papi_open_in_kernel(const struct perf_event_attr *attributes, long b, long c, long d, long e) {
    long descriptor = SYS(perf_event_open, attributes, b, c, d, e);
    struct perf_event_attr *copy = &papi_requests->attributes;
    *copy = (struct perf_event_attr){0};
    memcpy(copy, attributes,
           attributes->size ? min_u64(attributes->size, sizeof *copy) : PERF_ATTR_SIZE_VER0);
    copy->size = sizeof *copy;
    papi_requests->descriptor = descriptor;
    return descriptor;
}

static void ignore_overflow(int set, void *address, long long vector, void *context) {
    (void)set, (void)address, (void)vector, (void)context;
}

const char *papi_bare_name(const char *name) {
    const char *bare = after_prefix(name, "PAPI_NATIVE_");
    return bare ? bare : name;
}

static const char *set_up(struct papi_event *event, const char *name, int period) {
    if (papi.register_thread() != PAPI_OK) return "PAPI cannot serve this thread";
    int code = 0, result = papi.event_name_to_code(papi_bare_name(name), &code);
    if (result != PAPI_OK) return "PAPI knows no such event on this machine";
    if (papi.get_event_component(code) > 0) return "only the CPU's events belong to a thread";
    if ((result = papi.create_eventset(&event->set)) == PAPI_OK &&
        (result = papi.add_event(event->set, code)) == PAPI_OK && period &&
        (result = papi.overflow(event->set, code, period, 0, ignore_overflow)) == PAPI_EINVAL)
        return "it is derived from several counters, or is of a kind that cannot overflow";
    return result == PAPI_OK ? NULL : papi.strerror(result);
}

const char *papi_open(struct papi_event *event, const char *name, int period) {
    *event = (struct papi_event){PAPI_NULL, {.descriptor = -1}};
    papi_requests = &event->requests;
    const char *problem = set_up(event, name, period);
    papi_requests = NULL;
    if (problem) papi_close(event);
    return problem;
}

void papi_close(struct papi_event *event) {
    if (event->set == PAPI_NULL) return;
    struct papi_requests ignored;
    papi_requests = &ignored;
    papi.cleanup_eventset(event->set);
    papi.destroy_eventset(&event->set);
    papi_requests = NULL;
}

void papi_leave_thread(void) { papi.unregister_thread(); }

static const char *find_attributes(const char *name, struct perf_event_attr *attributes) {
    struct papi_event event;
    const char *problem = papi_open(&event, name, 0);
    if (problem) return problem;
    const struct perf_event_attr *asked = &event.requests.attributes;
    *attributes = perf_user_event(asked->type, asked->config, 0);
    attributes->config1 = asked->config1;
    attributes->config2 = asked->config2;
    attributes->exclude_user = asked->exclude_user;
    attributes->exclude_kernel = asked->exclude_kernel;
    papi_close(&event);
    return event.requests.descriptor < 0 ? PAPI_UNSEEN : NULL;
}

const char *papi_as_sum(const char *name, struct event_sum *sum) {
    static struct event_info info;
    int code = 0;
    *sum = (struct event_sum){.count = 1, .factors = {1}};
    if (papi.event_name_to_code(name, &code) != PAPI_OK || !(code & PAPI_PRESET_MASK))
        return find_attributes(name, sum->events);
    if (papi.get_event_info(code, &info) != PAPI_OK || !info.count || info.count > MAX_EVENT_TERMS)
        return "PAPI knows no such event on this machine";
    sum->count = info.count;
    if (!formula_factors(info.derived, info.postfix, sum->count, sum->factors))
        return "it is a rate, which cannot be added up";
    for (unsigned i = 0; i < sum->count; i++) {
        const char *problem = find_attributes(info.term_names[i], &sum->events[i]);
        if (problem) return problem;
    }
    return NULL;
}

bool papi_next_preset(int *code, char name[PAPI_NAME_SIZE]) {
    int how = *code ? PAPI_PRESET_ENUM_AVAIL : PAPI_ENUM_FIRST;
    if (!*code) *code = PAPI_PRESET_MASK;
    return loaded && papi.enum_event(code, how) == PAPI_OK &&
           papi.event_code_to_name(*code, name) == PAPI_OK;
}
