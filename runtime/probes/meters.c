/* Each counter is read in a way that holds no descriptor, if there is one. */
#include "runtime/probes/meters.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "runtime/process/process.h"
#include "runtime/sources/ledger.h"

#define LOST_COUNTER                                                                               \
    "a counter of TAU_METRICS could not be read on some threads, and counts too little: another "  \
    "tool took it, the program closed it, or ulimit -n or -l ran out"

enum { MAX_HELD = 4096 };

/* Outside struct thread, which a child finds wiped. */
static struct held {
    _Atomic uint64_t id;
    long descriptor;
} held[MAX_HELD];

static bool is_still_ours(long descriptor, uint64_t id) {
    uint64_t found = 0;
    return descriptor >= 0 && SYS(ioctl, descriptor, PERF_EVENT_IOC_ID, &found) == 0 && found == id;
}

static bool is_software(const struct perf_event_attr *event, uint64_t config) {
    return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

static bool is_in_usage(const struct perf_event_attr *event) {
    return is_software(event, PERF_COUNT_SW_PAGE_FAULTS) ||
           is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
           is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MAJ) ||
           is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES);
}

static uint64_t read_usage(const struct perf_event_attr *event) {
    struct rusage usage = {0};
    SYS(getrusage, RUSAGE_THREAD, &usage);
    if (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES) return usage.ru_nvcsw + usage.ru_nivcsw;
    return (event->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? 0 : usage.ru_minflt) +
           (event->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ? 0 : usage.ru_majflt);
}

#ifdef __x86_64__

static perf_page *map_if_readable(long descriptor) {
    long mapped = SYS(mmap, 0, system_page_size, PROT_READ, MAP_SHARED, descriptor, 0);
    perf_page *page = mapped < 0 ? NULL : (perf_page *)mapped;
    if (page && page->cap_user_rdpmc && page->index) return page;
    perf_event_stop(page);
    return NULL;
}

/* As linux/perf_event.h prescribes. */
static bool read_page(perf_page *page, uint64_t *value) {
    for (;;) {
        uint32_t sequence = page->lock, index = page->cap_user_rdpmc ? page->index : 0;
        uint32_t low = 0, high = 0, unused_bits = (64 - page->pmc_width) % 64;
        if (index) __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1) : "memory");
        *value =
            page->offset + ((int64_t)(((uint64_t)high << 32 | low) << unused_bits) >> unused_bits);
        if (page->lock == sequence) return index;
    }
}

#else

static perf_page *map_if_readable(long descriptor __attribute__((unused))) { return NULL; }

static bool read_page(perf_page *page __attribute__((unused)),
                      uint64_t *value __attribute__((unused))) {
    return false;
}

#endif

/* In the upper half, so that the program's descriptors keep their usual numbers. */
static void hold_descriptor(struct meter *meter, long descriptor) {
    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    if (SYS(ioctl, descriptor, PERF_EVENT_IOC_ID, &meter->id) < 0) return;
    for (struct held *slot = held; slot < held + MAX_HELD; slot++) {
        if (slot->id || !atomic_compare_exchange_strong(&slot->id, &(uint64_t){0}, meter->id))
            continue;
        meter->descriptor = slot->descriptor =
            SYS(fcntl, descriptor, F_DUPFD_CLOEXEC, min_u64(limit.rlim_cur / 2, MAX_HELD));
        return;
    }
}

/* For `id`, or for all if it is 0. */
static void release_descriptors(uint64_t id) {
    for (struct held *slot = held; slot < held + MAX_HELD; slot++) {
        if (!slot->id || (id && slot->id != id)) continue;
        if (is_still_ours(slot->descriptor, slot->id)) SYS(close, slot->descriptor);
        slot->id = 0;
    }
}

void meters_start(struct thread *thread) {
    for (unsigned i = 0; i < metrics.counter_count; i++) {
        struct meter *meter = &thread->probes.meters[i];
        struct perf_event_attr event = metrics.counters[i];
        *meter = (struct meter){.descriptor = -1};
        if (is_in_usage(&event) || is_software(&event, PERF_COUNT_SW_TASK_CLOCK)) continue;
        event.pinned = 1; /* sharing a register in turns would count too little, unnoticed */
        long descriptor = SYS(perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
        if (descriptor < 0) continue;
        if (!(meter->page = map_if_readable(descriptor))) hold_descriptor(meter, descriptor);
        SYS(close, descriptor);
    }
}

void meters_stop(struct thread *thread) {
    for (unsigned i = 0; i < metrics.counter_count; i++) {
        perf_event_stop(thread->probes.meters[i].page);
        if (thread->probes.meters[i].id) release_descriptors(thread->probes.meters[i].id);
    }
}

void meters_after_fork(void) {
    if (metrics.counter_count) release_descriptors(0);
}

static bool read_counter(struct thread *thread, unsigned number, uint64_t *value) {
    const struct perf_event_attr *event = &metrics.counters[number];
    const struct meter *meter = &thread->probes.meters[number];
    if (is_software(event, PERF_COUNT_SW_TASK_CLOCK))
        return (*value = clock_ns(thread_clock(thread, CLOCK_EXACT)));
    if (!thread->attached || (thread != current_thread && meter->descriptor < 0)) return false;
    if (is_in_usage(event)) {
        *value = read_usage(event);
        return true;
    }
    if (meter->page ? read_page(meter->page, value)
                    : is_still_ours(meter->descriptor, meter->id) &&
                          SYS(read, meter->descriptor, value, sizeof *value) == sizeof *value)
        return true;
    static atomic_flag has_warned;
    if (!atomic_flag_test_and_set(&has_warned)) process_warn(LOST_COUNTER);
    return false;
}

static __attribute__((noinline)) void combine(const struct meter *meters, uint64_t *values) {
    for (unsigned metric = 1; metric < metrics.count; metric++) {
        double sum = 0;
        for (unsigned i = 0; i < metrics.counter_count; i++)
            sum += metrics.list[metric].factors[i] * (double)meters[i].value;
        values[metric] = sum > 0 ? (uint64_t)sum : 0;
    }
}

void meters_read(struct thread *thread, uint64_t *values) {
    struct meter *meters = thread->probes.meters;
    for (unsigned i = 0; i < metrics.counter_count; i++) {
        uint64_t raw = 0;
        if (!read_counter(thread, i, &raw)) continue;
        if (meters[i].is_stale) meters[i].bias = raw - meters[i].value;
        meters[i].is_stale = false;
        meters[i].value = raw - meters[i].bias;
    }
    float_state programs = float_hold();
    combine(meters, values);
    float_restore(programs);
}

void meters_begin(struct thread *thread, uint64_t *values) {
    for (unsigned i = 0; i < metrics.counter_count; i++) thread->probes.meters[i].is_stale = true;
    meters_read(thread, values);
}
