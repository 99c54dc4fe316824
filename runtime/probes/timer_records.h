/* Takes a thread's timers to its trace. All is signal-safe, and needs the thread's lock. */
#ifndef EBS_TIMER_RECORDS_H
#define EBS_TIMER_RECORDS_H

#include "runtime/process/thread.h"

/* On the thread itself. The first returns NULL if there is no memory. */
struct timers *timers_open(struct thread *thread);
void timers_close(struct timers *timers);

/* In a forked child, the open timers go on, but their totals are the parent's. */
void timers_inherit(struct timers *timers, struct thread *thread);

/* After THREAD_BEGIN and before THREAD_END. */
void timers_begin(struct timers *timers);
void timers_end(struct timers *timers, uint64_t now_ns);

/* Records the end of each instance whose start was recorded, and that has stopped. */
void timers_show_ends(struct timers *timers);

/* The same, and then the start of each that is open. */
void timers_show(struct timers *timers);

void timers_write_totals(struct timers *timers, uint64_t now_ns);

/* These need no lock. The path is NULL if no timer of the thread's own is open. */
const struct path *timers_path(const struct timers *timers);
bool timers_are_due(const struct timers *timers);
bool timers_are_interrupted(const struct timers *timers);

#endif
