#include "postproc/tree/timeline.h"

#include "postproc/probes/metrics.h"

enum { BATCH = 1024 };

struct timeline {
    const struct profile *profile;
    const struct thread *thread;
    uint64_t lead_us;
    void (*take)(const struct moment *moments, size_t count, void *data);
    void *data;

    /* The last moment is held back, as a wait that is told later may move it. */
    struct moment moments[BATCH];
    size_t count;
    uint64_t settled_us; /* of the moment before the last */
    uint64_t length_us;  /* the time that the last moment stands for */
    uint64_t seen_us;    /* of the latest event */
    uint64_t counted_us; /* the mean CPU time behind a counter's sample */
    bool open, waiting;
    bool omits_waits, in_gap;
};

static uint64_t before(uint64_t time_us, uint64_t span_us) {
    return time_us - MIN(time_us, span_us);
}

static struct moment *last(struct timeline *line) { return &line->moments[line->count - 1]; }

static void add(struct timeline *line, enum moment_kind kind, uint64_t time_us, uint32_t stack) {
    if (line->count) line->settled_us = last(line)->epoch_us;
    if (line->count == BATCH) {
        line->take(line->moments, line->count, line->data);
        line->count = 0;
    }
    line->moments[line->count++] = (struct moment){MAX(time_us, line->settled_us), stack, kind};
}

static void set_open(struct timeline *line, bool open, uint64_t time_us) {
    if (line->open != open) add(line, open ? MOMENT_OPEN : MOMENT_CLOSE, time_us, TRIE_ROOT);
    line->open = open;
    line->waiting = false;
    line->length_us = 0;
}

static void add_wait(struct timeline *line, uint32_t stack, uint64_t end_us, uint64_t length_us) {
    uint64_t start_us = before(end_us, length_us);
    struct moment *previous = last(line);
    uint64_t previous_end_us = previous->epoch_us + line->length_us;
    if (line->waiting && previous_end_us < start_us) {
        /* No sample fell between two waits: the thread was last seen leaving the first. */
        add(line, MOMENT_STACK, previous_end_us,
            line->profile->stacks.nodes[previous->stack].parent);
    } else if (!line->waiting && previous->kind == MOMENT_STACK && previous->epoch_us > start_us) {
        /* A wait without a stack is noticed only at the sample after it. */
        previous->epoch_us = MAX(line->settled_us, before(start_us, line->length_us));
    }
    add(line, MOMENT_STACK, start_us, stack);
    line->length_us = before(end_us, last(line)->epoch_us);
    line->waiting = true;
}

/* Where waits have no records, a stack must not seem to last through one. */
static void show_gap(struct timeline *line, uint64_t time_us) {
    const struct moment *previous = last(line);
    if (previous->kind != MOMENT_STACK || !line->length_us ||
        time_us <= previous->epoch_us + 2 * line->length_us + MAX_TICK_GAP_US)
        return;
    const struct trie_node *nodes = line->profile->stacks.nodes;
    uint32_t timers = previous->stack;
    while (timers && !site_is_timer(nodes[timers].label)) timers = nodes[timers].parent;
    add(line, MOMENT_STACK, previous->epoch_us + line->length_us, timers);
    line->length_us = 0;
    line->in_gap = true;
}

/* A sample starts by its own time, or at the end of a wait. A tick stands for kernel time, in
 * which there are no samples, so it starts where the previous moment's own time ends. */
static void add_running(struct timeline *line, const struct event *event, uint64_t time_us) {
    if (line->waiting || (event->kind == EVENT_TICK && !line->in_gap))
        time_us = MIN(time_us, last(line)->epoch_us + line->length_us);
    else
        time_us = before(time_us, line->lead_us);
    add(line, MOMENT_STACK, time_us, event->stack);
    line->length_us = line->counted_us ? line->counted_us : event->weight / 1000;
    line->waiting = line->in_gap = false;
}

/* Its time is exact, so the stacks beside it give way. */
static void add_timer_edge(struct timeline *line, const struct event *event, uint64_t time_us) {
    struct moment *previous = last(line);
    if (previous->kind == MOMENT_STACK && previous->epoch_us > time_us)
        previous->epoch_us = MAX(line->settled_us, time_us);
    add(line, event->kind == EVENT_TIMER_BEGIN ? MOMENT_ENTER : MOMENT_LEAVE, time_us,
        event->stack);
    line->length_us = 0;
    line->waiting = false;
}

static void take_events(const struct event *events, size_t count, void *data) {
    struct timeline *line = data;
    for (const struct event *event = events; event < events + count; event++) {
        uint64_t time_us = process_epoch_us(line->thread->process, event->time_us);
        bool is_edge = event->kind == EVENT_TIMER_BEGIN || event->kind == EVENT_TIMER_END;
        if (event->kind == EVENT_BEGIN) set_open(line, false, line->seen_us);
        if (!line->open) set_open(line, true, time_us); /* its beginning may be lost */
        line->seen_us = time_us;
        if (line->omits_waits) show_gap(line, time_us);
        if (event->kind == EVENT_END)
            set_open(line, false, time_us);
        else if (event->kind == EVENT_SAMPLE || event->kind == EVENT_TICK)
            add_running(line, event, time_us);
        else if (is_edge)
            add_timer_edge(line, event, time_us);
        else if (event->weight && event->kind != EVENT_TIMER_TOTAL)
            add_wait(line, event->stack, time_us, event->weight / 1000);
    }
}

void timeline_replay(const struct profile *profile, const struct thread *thread, uint64_t lead_us,
                     void (*take)(const struct moment *moments, size_t count, void *data),
                     void *data) {
    struct timeline line = {profile, thread,
                            lead_us, take,
                            data,    .omits_waits = strcmp(run_metric(profile->run), "TIME") != 0};
    if (profile->run->counts_events)
        line.counted_us = 1 + thread->tally.cpu_ns / 1000 / MAX(1, thread->tally.samples);
    profile_replay(profile, thread, take_events, &line);
    set_open(&line, false, line.seen_us);
    take(line.moments, line.count, data);
}
