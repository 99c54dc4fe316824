/* The program's timers and user events, on the calling thread. A signal handler may call these,
 * but they do nothing if it has interrupted one of them. */
#ifndef EBS_TIMERS_H
#define EBS_TIMERS_H

#include "runtime/probes/definitions.h"
#include "runtime/process/thread.h"

/* NULL until the thread's first probe. */
extern THREAD_LOCAL struct timers *own_timers;

/* Starts to record the process and the thread, if need be. Returns NULL if that cannot be done. */
struct timers *timers_first_use(void);

static inline struct timers *timers_of_caller(void) {
    return __builtin_expect(own_timers != NULL, 1) ? own_timers : timers_first_use();
}

/* While set, timers that start and user events are ignored, on all threads. */
extern _Atomic bool timers_are_disabled;

/* `range` is 0 for a timer that must nest, and otherwise the key that timer_stop_range() is given.
 */
void timer_start(struct timers *timers, const struct definition *timer, uint64_t range);
void timer_stop(struct timers *timers, const struct definition *timer);

/* Stops the innermost with this key, which may be another thread's. Returns whether there was one.
 */
bool timer_stop_range(struct timers *timers, uint64_t range);

/* How many with this key are open on the calling thread. */
unsigned timer_count_ranges(const struct timers *timers, uint64_t range);

void timers_add_event(struct timers *timers, const struct definition *event, double value);

/* Writes the calling thread's totals now. */
void timers_dump(struct timers *timers);

#endif
