/* Turns a window of a raw file into weighed events. All outputs are made from these. */
#ifndef EBS_EVENTS_H
#define EBS_EVENTS_H

#include "postproc/read/raw_file.h"
#include "postproc/support/trie.h"

enum event_kind {
    EVENT_SAMPLE,
    EVENT_TICK,
    EVENT_WAIT,   /* blocked or unsampled time, which ended at the event's time */
    EVENT_CLOCKS, /* keeps weight only where no sample or tick could take it */
    EVENT_BEGIN,
    EVENT_END,
    EVENT_TIMER_BEGIN, /* an instance of the timer at its stack; these two have no weight */
    EVENT_TIMER_END,
    EVENT_TIMER_TOTAL, /* in a run without samples, a timer's own weight since its last */
};

struct event {
    uint64_t time_us; /* on the raw file's clock */
    uint64_t weight;  /* nanoseconds or events */
    uint32_t stack;   /* a node in the reader's trie of sites; the root for BEGIN and END */
    enum event_kind kind;
};

/* Counts for a window, or for several. */
struct tally {
    uint64_t samples, ticks, dropped, threads, pauses;
    uint64_t cpu_ns, preempted_ns;
    uint64_t first_us, last_us; /* 0 without events */
    uint64_t kernel_tid;        /* of the first thread */
    bool ended;                 /* the last event is the end of a thread */
};

/* Adds the tally of what came next. */
void tally_add(struct tally *sum, const struct tally *next);

enum weighing {
    WEIGH_SOURCE,
    WEIGH_CPU_TIME, /* a clock's samples, without the time off the CPU */
    WEIGH_COUNTERS, /* what a metric gained before each sample */
    WEIGH_TIMERS,
};

/* What the reader must know of a file's process. */
struct event_source {
    const GArray *map;
    bool counts_events; /* or at least, the clocks' records have no weight */
    enum weighing weighing;
    int field; /* of the metric, for the last two; negative if the process lacks it */
};

/* Valid until the reader's next call. */
struct event_batch {
    struct event *events;
    size_t count;
    struct tally tally;
    struct extent extent;
};

struct event_reader;

/* A reader that adds the stacks that it meets to `stacks`. */
struct event_reader *event_reader_new(struct trie *stacks);

/* A reader for a second pass, of which many may share `stacks`. Should the file have changed, an
 * event whose stack is new gets the root, or some other stack that is there. */
struct event_reader *event_reader_new_shared(const struct trie *stacks);

void event_reader_free(struct event_reader *reader);

/* Reads at most `limit` events of one window, so a second pass can ignore a live file's growth. */
struct event_batch events_read(struct event_reader *reader, const struct event_source *source,
                               const struct raw_file *file, int fd, size_t window, size_t limit);

#endif
