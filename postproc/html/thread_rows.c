#include "postproc/html/thread_rows.h"

#include "postproc/tree/timeline.h"

enum { MAX_SLACK_NS = MAX_TICK_GAP_US * 1000, SLACKS_IN_THREAD = 400 };

struct replay {
    struct slicer *slicer;
    const struct thread_stacks *stacks;
    const struct process *process;
    uint64_t covered_ns; /* up to which the events so far reach */
    uint64_t slack_ns;   /* how far a sample may be moved back, to close a gap */
};

/* A wait ends at its time. Samples follow one another without a gap, as each is worth the time
 * around it, but none is put further from its own time than its weight and the slack. */
static void take_events(const struct event *events, size_t count, void *data) {
    struct replay *replay = data;
    bool is_timed = !replay->stacks->profile->run->counts_events;
    for (const struct event *event = events; event < events + count; event++) {
        uint64_t ns = process_epoch_us(replay->process, event->time_us) * 1000;
        if (event->kind == EVENT_BEGIN) replay->covered_ns = MAX(replay->covered_ns, ns);
        if (!event->weight) continue;
        bool is_wait = event->kind == EVENT_WAIT;
        uint64_t length = is_timed ? event->weight : 0;
        uint64_t reach = length + (is_timed && !is_wait ? replay->slack_ns : 0);
        uint64_t previous_ns = replay->covered_ns, start = MAX(previous_ns, ns - MIN(ns, reach));
        replay->covered_ns = MAX(start, is_wait ? ns : MIN(start, ns) + length);
        if (event->kind == EVENT_TIMER_TOTAL && is_timed) { /* many are told at one time */
            start = previous_ns;
            replay->covered_ns = start + length;
        }
        uint32_t stack_end = replay->stacks->ends[event->stack];
        if (stack_end)
            slicer_add(replay->slicer, start, replay->covered_ns, stack_end, event->weight);
    }
}

static void fill_thread_row(struct slicer *slicer, const struct row *row) {
    const struct thread *thread = row->source;
    uint64_t life_ns = (thread->tally.last_us - thread->tally.first_us) * 1000;
    struct replay replay = {slicer, row->data, row->process, 0,
                            MIN(life_ns / SLACKS_IN_THREAD, MAX_SLACK_NS)};
    profile_replay(replay.stacks->profile, thread, take_events, &replay);
}

void add_thread_rows(GArray *rows, const struct thread_stacks *stacks) {
    const struct profile *profile = stacks->profile;
    for (size_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        struct row row = {.name = g_strdup_printf("thread %u", thread->number),
                          .process = thread->process,
                          .stage = thread->stage,
                          .fill = fill_thread_row,
                          .source = thread,
                          .data = stacks};
        for (size_t k = 0; k < thread->file.windows; k++) row.events += thread->events_in_window[k];
        if (thread->tally.last_us)
            row.last_ns = process_epoch_us(thread->process, thread->tally.last_us) * 1000;
        g_array_append_val(rows, row);
    }
}
