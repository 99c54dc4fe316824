#include "postproc/read/events.h"

#include "postproc/read/estimator.h"
#include "postproc/read/map_file.h"
#include "postproc/read/records.h"

#include <string.h>

enum { PAGE_BITS = 12, CACHED_PAGES = 256 };

/* A record that claims more, about a year in nanoseconds, is damage. */
static const uint64_t MAX_WEIGHT = (uint64_t)1 << 55;

struct event_reader {
    const struct trie *stacks;
    struct trie *growing; /* the same, or NULL in a second pass */
    struct window window;

    struct event *events;
    size_t count, capacity;
    struct tally tally;
    double uncovered_ns;
    uint64_t clocks_us;              /* the time of the latest CLOCKS record */
    size_t clocks_first, clocks_end; /* its events */

    const struct event_source *source;
    uint32_t epoch;
    struct {
        uint64_t page;
        const struct mapping *mapping;
    } cache[CACHED_PAGES];

    struct frame_store frames;
    uint32_t nodes[EBS_MAX_DEPTH + 1]; /* for the current stack's first N frames */
};

void tally_add(struct tally *sum, const struct tally *next) {
    sum->samples += next->samples;
    sum->ticks += next->ticks;
    sum->dropped += next->dropped;
    sum->threads += next->threads;
    sum->pauses += next->pauses;
    sum->cpu_ns += next->cpu_ns;
    sum->preempted_ns += next->preempted_ns;
    if (!sum->kernel_tid) sum->kernel_tid = next->kernel_tid;
    if (!next->last_us) return;
    if (!sum->first_us) sum->first_us = next->first_us;
    sum->last_us = next->last_us;
    sum->ended = next->ended;
}

struct event_reader *event_reader_new_shared(const struct trie *stacks) {
    struct event_reader *reader = g_new0(struct event_reader, 1);
    reader->stacks = stacks;
    window_init(&reader->window);
    return reader;
}

struct event_reader *event_reader_new(struct trie *stacks) {
    struct event_reader *reader = event_reader_new_shared(stacks);
    reader->growing = stacks;
    return reader;
}

void event_reader_free(struct event_reader *reader) {
    window_clear(&reader->window);
    g_free(reader->events);
    g_free(reader);
}

static uint64_t site_of_address(void *data, uint64_t address) {
    struct event_reader *reader = data;
    uint64_t page = address >> PAGE_BITS;
    size_t line = page % CACHED_PAGES;
    const struct mapping *mapping = reader->cache[line].mapping;
    if (!mapping || reader->cache[line].page != page || address < mapping->start ||
        address >= mapping->end) {
        if (address == EBS_FRAME_CUT || address == EBS_FRAME_LIMITED) return address;
        mapping = map_find(reader->source->map, address, reader->epoch);
        if (!mapping) return make_site(MODULE_UNKNOWN, address);
        reader->cache[line].page = page;
        reader->cache[line].mapping = mapping->is_generated ? NULL : mapping;
    }
    return make_site(mapping->module, address - mapping->bias);
}

static inline uint32_t child(struct event_reader *reader, uint32_t parent, uint64_t site) {
    uint32_t node = trie_find(reader->stacks, parent, site);
    return node || !reader->growing ? node : trie_insert(reader->growing, parent, site);
}

/* The current stack, or `mark` under its timers where it has no frame to show. */
static inline uint32_t stack_or(struct event_reader *reader, size_t depth, enum mark mark) {
    size_t shown = depth - (depth && reader->frames.stack[depth - 1] == MARK_LIMITED);
    bool empty = !shown || site_is_timer(reader->frames.stack[shown - 1]);
    return empty ? child(reader, reader->nodes[shown], mark) : reader->nodes[depth];
}

/* The timers with which the current stack starts. */
static uint32_t open_timers(const struct event_reader *reader, size_t depth) {
    size_t count = 0;
    while (count < depth && site_is_timer(reader->frames.stack[count])) count++;
    return reader->nodes[count];
}

static void add(struct event_reader *reader, enum event_kind kind, uint64_t time_us, uint32_t stack,
                uint64_t weight) {
    reader->events[reader->count++] = (struct event){time_us, weight, stack, kind};
}

static uint64_t nanosecond_field(struct raw_record *record) {
    uint64_t microseconds = record_field(record);
    record->fields.failed |= microseconds > MAX_WEIGHT / 1000;
    return microseconds * 1000;
}

static uint64_t start_of(uint64_t end_us, uint64_t ns) { return end_us - MIN(end_us, ns / 1000); }

static void add_clocks(struct event_reader *reader, struct raw_record *record, uint64_t time_us,
                       size_t depth) {
    uint64_t ns[EBS_CLOCKS_FIELDS];
    for (size_t i = 0; i < EBS_CLOCKS_FIELDS; i++) ns[i] = nanosecond_field(record);
    if (record->fields.failed) return;
    reader->tally.cpu_ns += ns[EBS_CLOCKS_CPU];
    reader->tally.preempted_ns += ns[EBS_CLOCKS_PREEMPTED];
    if (reader->source->counts_events) return;
    reader->uncovered_ns += (double)ns[EBS_CLOCKS_CPU] - (double)ns[EBS_CLOCKS_COVERED];
    if (reader->source->weighing == WEIGH_CPU_TIME)
        ns[EBS_CLOCKS_PREEMPTED] = ns[EBS_CLOCKS_BLOCKED] = 0;
    uint32_t timers = open_timers(reader, depth), unsampled = child(reader, timers, MARK_UNSAMPLED);
    /* The parts have no times of their own, so they are laid end to end. */
    uint64_t blocked_end_us = start_of(time_us, ns[EBS_CLOCKS_UNSAMPLED]);
    reader->clocks_us = time_us;
    reader->clocks_first = reader->count;
    add(reader, EVENT_CLOCKS, start_of(blocked_end_us, ns[EBS_CLOCKS_BLOCKED]), unsampled,
        ns[EBS_CLOCKS_PREEMPTED]);
    if (ns[EBS_CLOCKS_BLOCKED])
        add(reader, EVENT_WAIT, blocked_end_us, child(reader, timers, MARK_BLOCKED),
            ns[EBS_CLOCKS_BLOCKED]);
    if (ns[EBS_CLOCKS_UNSAMPLED])
        add(reader, EVENT_WAIT, time_us, unsampled, ns[EBS_CLOCKS_UNSAMPLED]);
    reader->clocks_end = reader->count;
}

/* The clocks are read when a wait is over, and written first. What they tell of came before it. */
static void put_clocks_before_wait(struct event_reader *reader, uint64_t end_us, uint64_t ns) {
    if (!reader->clocks_end || end_us > reader->clocks_us) return;
    uint64_t last_us = reader->events[reader->clocks_end - 1].time_us;
    uint64_t overlap_us = last_us - MIN(last_us, start_of(end_us, ns));
    for (size_t i = reader->clocks_first; i < reader->clocks_end; i++)
        reader->events[i].time_us -= MIN(reader->events[i].time_us, overlap_us);
}

static void add_probe(struct event_reader *reader, struct raw_record *record, uint64_t time_us,
                      size_t depth) {
    const struct event_source *source = reader->source;
    uint32_t timers = open_timers(reader, depth);
    bool is_total = record->type == EBS_RECORD_TIMER_TOTALS;
    if (record->type == EBS_RECORD_TIMER_BEGIN || record->type == EBS_RECORD_TIMER_END) {
        bool begins = record->type == EBS_RECORD_TIMER_BEGIN;
        if (timers) add(reader, begins ? EVENT_TIMER_BEGIN : EVENT_TIMER_END, time_us, timers, 0);
    } else if (source->weighing == (is_total ? WEIGH_TIMERS : WEIGH_COUNTERS) &&
               source->field >= 0) {
        uint64_t weight = record_field_after(
            record, is_total ? EBS_FIRST_AMOUNT + EBS_AMOUNT_FIELDS * source->field + EBS_EXCLUSIVE
                             : source->field);
        if ((record->fields.failed |= weight > MAX_WEIGHT)) return;
        add(reader, is_total ? EVENT_TIMER_TOTAL : EVENT_SAMPLE, time_us,
            is_total && timers ? timers : stack_or(reader, depth, MARK_UNSAMPLED), weight);
    }
}

/* Returns false if the record is malformed. */
static bool add_typed(struct event_reader *reader, struct raw_record record, uint64_t time_us,
                      size_t depth) {
    bool timed = !reader->source->counts_events;
    uint64_t value;
    switch (record.type) {
    case EBS_RECORD_THREAD_BEGIN:
        value = record_field(&record);
        if (!record_field(&record) && !reader->tally.threads++) reader->tally.kernel_tid = value;
        add(reader, EVENT_BEGIN, time_us, TRIE_ROOT, 0);
        break;
    case EBS_RECORD_THREAD_END:
        reader->tally.pauses += record_field(&record) == EBS_END_PAUSE;
        add(reader, EVENT_END, time_us, TRIE_ROOT, 0);
        break;
    case EBS_RECORD_CLOCKS:
        add_clocks(reader, &record, time_us, depth);
        break;
    case EBS_RECORD_TICK:
        value = nanosecond_field(&record);
        enum mark mark = record_field(&record) ? MARK_KERNEL : MARK_UNSAMPLED;
        if (!timed || record.fields.failed) break;
        add(reader, EVENT_TICK, time_us, stack_or(reader, depth, mark), value);
        break;
    case EBS_RECORD_BLOCKED:
        value = nanosecond_field(&record);
        if (!timed || record.fields.failed || reader->source->weighing == WEIGH_CPU_TIME) break;
        put_clocks_before_wait(reader, time_us, value);
        add(reader, EVENT_WAIT, time_us, child(reader, reader->nodes[depth], MARK_BLOCKED), value);
        break;
    case EBS_RECORD_DROPPED:
        record_field(&record); /* there is one cause so far */
        reader->tally.dropped += record_field(&record);
        break;
    case EBS_RECORD_TIMER_TOTALS:
    case EBS_RECORD_TIMER_BEGIN:
    case EBS_RECORD_TIMER_END:
    case EBS_RECORD_COUNTERS:
        add_probe(reader, &record, time_us, depth);
        break;
    default:
        break;
    }
    return !record.fields.failed;
}

static void prepare_for(struct event_reader *reader, const struct block *block, bool first) {
    size_t needed = reader->count + block->length; /* an event takes a byte at least */
    if (needed > reader->capacity) {
        reader->capacity = 2 * needed;
        reader->events = g_renew(struct event, reader->events, reader->capacity);
    }
    if (first || reader->epoch != block->header->module_epoch)
        memset(reader->cache, 0, sizeof reader->cache);
    reader->epoch = block->header->module_epoch;
}

static void add_block(struct event_reader *reader, const struct block *block, size_t limit) {
    struct decoder decoder = decoder_start(block, &reader->frames, site_of_address, reader);
    uint64_t weight = block->header->sample_weight;
    bool valid = weight <= MAX_WEIGHT, has_samples = reader->source->weighing < WEIGH_COUNTERS;
    const uint8_t *good_end = decoder.input.at;
    struct raw_record record;
    while (valid && reader->count < limit && decode_record(&decoder, &record)) {
        uint32_t node = reader->nodes[record.kept];
        for (size_t i = record.kept; i < decoder.depth; i++)
            reader->nodes[i + 1] = node = child(reader, node, reader->frames.stack[i]);
        if (record.type == EBS_TAG_SAMPLE && has_samples)
            add(reader, EVENT_SAMPLE, decoder.time_us,
                stack_or(reader, decoder.depth, MARK_UNSAMPLED), weight);
        else
            valid = add_typed(reader, record, decoder.time_us, decoder.depth);
        if (valid) good_end = decoder.input.at;
    }
    if (!valid || decoder.input.failed) window_reject(&reader->window, block, good_end);
}

struct event_batch events_read(struct event_reader *reader, const struct event_source *source,
                               const struct raw_file *file, int fd, size_t window, size_t limit) {
    reader->source = source;
    reader->count = reader->clocks_end = 0;
    reader->tally = (struct tally){0};
    reader->uncovered_ns = 0;
    window_read(&reader->window, file, fd, window);
    for (size_t i = 0; i < reader->window.blocks->len; i++) {
        const struct block *block = &g_array_index(reader->window.blocks, struct block, i);
        prepare_for(reader, block, i == 0);
        add_block(reader, block, limit);
    }

    struct tally *tally = &reader->tally;
    struct estimate estimate =
        estimate_weights(reader->events, reader->count, reader->uncovered_ns);
    tally->samples = estimate.samples;
    tally->ticks = estimate.ticks;
    if (!source->counts_events) tally->cpu_ns = estimate.cpu_ns;
    if (reader->count) {
        const struct event *last = &reader->events[reader->count - 1];
        tally->first_us = reader->events[0].time_us;
        tally->last_us = last->time_us;
        tally->ended = last->kind == EVENT_END;
    }
    return (struct event_batch){reader->events, reader->count, *tally, reader->window.extent};
}
