#include "runtime/probes/metrics.h"

#include <string.h>

#include "runtime/sources/events.h"
#include "runtime/sources/perf_event.h"

struct metrics metrics;

static bool is_same_event(const struct perf_event_attr *a, const struct perf_event_attr *b) {
    return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
           a->config2 == b->config2 && a->exclude_user == b->exclude_user &&
           a->exclude_kernel == b->exclude_kernel;
}

/* The kernel refuses a group that the processor can never count at once. One that finds registers
 * taken, as by the watchdog, reads as empty. */
static bool counters_fit(void) {
    long descriptors[MAX_COUNTERS], result = 0;
    unsigned count = 0;
    for (unsigned i = 0; i < metrics.counter_count && result >= 0; i++) {
        struct perf_event_attr attributes = metrics.counters[i];
        if (attributes.type == PERF_TYPE_SOFTWARE) continue;
        attributes.disabled = attributes.pinned = !count;
        result = SYS(perf_event_open, &attributes, 0, -1, count ? descriptors[0] : -1,
                     PERF_FLAG_FD_CLOEXEC);
        if (result >= 0) descriptors[count++] = result;
    }
    uint64_t value = 0;
    if (count && result >= 0 &&
        (SYS(ioctl, descriptors[0], PERF_EVENT_IOC_ENABLE, 0) < 0 ||
         SYS(read, descriptors[0], &value, sizeof value) <= 0))
        result = -1;
    while (count) SYS(close, descriptors[--count]);
    return result >= 0;
}

static const char *add_counters(struct metric *metric, const struct event_sum *sum) {
    for (unsigned term = 0; term < sum->count; term++) {
        unsigned i = 0;
        while (i < metrics.counter_count &&
               !is_same_event(&metrics.counters[i], &sum->events[term]))
            i++;
        if (i == MAX_COUNTERS) return "there are too many counters";
        if (i == metrics.counter_count)
            metrics.counters[metrics.counter_count++] = sum->events[term];
        metric->factors[i] += sum->factors[term];
    }
    return counters_fit() ? NULL : "the processor cannot count it beside those before it";
}

static bool is_named(const char *name, const char *a, const char *b, const char *c) {
    return !strcasecmp(name, a) || !strcasecmp(name, b) || !strcasecmp(name, c);
}

static const char *add_metric(const char *name) {
    if (is_named(name, "GET_TIME_OF_DAY", "LINUX_TIMERS", "P_WALL_CLOCK_TIME")) name = "TIME";
    bool is_cpu_time = is_named(name, "CPU_TIME", "CPUTIME", "P_VIRTUAL_TIME");
    if (is_cpu_time) name = "CPU_TIME";
    name = papi_bare_name(name);
    for (unsigned i = 0; i < metrics.count; i++)
        if (!strcasecmp(name, metrics.list[i].name)) return NULL;
    if (metrics.count == EBS_MAX_METRICS) return "there can be 25 at most beside TIME";
    if (strlen(name) >= MAX_METRIC_NAME) return "its name is too long";

    struct metric *metric = &metrics.list[metrics.count];
    *metric = (struct metric){.is_time = is_cpu_time};
    memcpy(metric->name, name, strlen(name) + 1);
    struct event_sum sum = {
        1, {1}, {perf_user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 0)}};
    unsigned counters_before = metrics.counter_count;
    const char *problem = is_cpu_time ? NULL : event_as_sum(name, &sum);
    if (!problem) problem = add_counters(metric, &sum);
    if (problem)
        metrics.counter_count = counters_before;
    else
        metrics.count++;
    return problem;
}

/* Commas or bars if there are any, and else colons, but not those of perf::NAME. */
static size_t name_length(const char *at, bool by_colons) {
    size_t length = strcspn(at, by_colons ? ":" : ",|");
    while (after_prefix(at + length, "::")) length += 2 + strcspn(at + length + 2, ":");
    return length;
}

bool metrics_choose(const struct settings *settings, struct text *problem) {
    const char *at = settings->given[SETTING_METRICS];
    memcpy(metrics.list[0].name, "TIME", sizeof "TIME");
    metrics.list[0].is_time = true;
    metrics.count = 1;
    metrics.at_samples = *at && settings->source != SOURCE_ITIMER;
    bool by_colons = !strpbrk(at, ",|"), all_work = true;
    while (*(at += strspn(at, " \t,|:"))) {
        char name[MAX_SETTING_LENGTH + 1];
        size_t length = name_length(at, by_colons);
        memcpy(name, at, length);
        at += length;
        while (name[length - 1] == ' ' || name[length - 1] == '\t') length--;
        name[length] = 0;
        const char *cause = add_metric(name);
        if (cause && all_work)
            text_add(problem, "%s in TAU_METRICS cannot be read: %s", name, cause);
        all_work &= !cause;
    }
    metrics.at_samples |= metrics.count > 1;
    if (*settings->given[SETTING_METRICS]) papi_unload();
    return all_work;
}
