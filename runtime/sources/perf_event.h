/* Kernel performance events that signal the calling thread, and hold no descriptor: an event lives
 * for as long as its one page is mapped. Signal-safe. */
#ifndef EBS_PERF_EVENT_H
#define EBS_PERF_EVENT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

typedef const volatile struct perf_event_mmap_page perf_page;

/* Counting only in user mode needs no privilege, and interrupts no system call. */
static inline struct perf_event_attr perf_user_event(__u32 type, __u64 config, __u64 period) {
    return (struct perf_event_attr){.type = type,
                                    .size = sizeof(struct perf_event_attr),
                                    .config = config,
                                    .sample_period = period,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
}

/* Returns 0 if the event can be opened, or else a negated error number. */
long perf_event_probe(struct perf_event_attr attributes);

/* Signals with POLL_IN, or with POLL_HUP if `once`. Returns NULL on failure. */
perf_page *perf_event_start(struct perf_event_attr attributes, bool once);

/* Starts an event that someone else has opened, and keeps it for as long as *size bytes at the
 * result stay mapped. Returns NULL on failure. */
perf_page *perf_event_adopt(long descriptor, size_t *size);

/* Ends the event, but leaves its page readable. */
void perf_event_retire(perf_page *page);

/* `page` may be NULL. */
void perf_event_stop(perf_page *page);

#endif
