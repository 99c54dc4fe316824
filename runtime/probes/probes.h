/* Where the sampler meets the probes. All is signal-safe. */
#ifndef EBS_PROBES_H
#define EBS_PROBES_H

#include "runtime/process/thread.h"

/* These need the thread's lock. As for a source, the first two run on the thread itself. */
void probes_start(struct thread *thread);
void probes_stop(struct thread *thread);
void probes_begin(struct thread *thread);
void probes_end(struct thread *thread);

/* Before the source's. */
void probes_on_signal(struct thread *thread);

/* Whether the thread's stacks need more than the unwinder's frames. */
static inline bool probes_are_in_use(const struct thread *thread) {
    return thread->probes.timers || thread->probes.team || metrics.at_samples;
}

/* The stack as it would be recorded: under the timers that are open, and under the opener of its
 * parallel region. It lasts until the next record. */
struct stack probes_in_context(struct thread *thread, struct stack stack, uint64_t time_us,
                               bool is_blocked);

/* These then stand in for raw_file_add_sample() and raw_file_add_record(). */
bool probes_add_sample(struct thread *thread, uint64_t time_us, const struct stack *stack);
bool probes_add_record(struct thread *thread, const struct record *record,
                       const struct stack *stack);

#endif
