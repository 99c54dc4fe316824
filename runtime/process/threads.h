/* The life of sampled threads, from their creation to the end of the process. */
#ifndef EBS_THREADS_H
#define EBS_THREADS_H

#include "runtime/process/thread.h"

/* Starts to sample the calling thread as thread 0. In a forked child, forgets all others. */
void threads_start(void);

/* Starts to sample the calling thread, which was made without our knowing. */
void threads_adopt(void);

/* The state of the thread with this number, whether or not one is using it; or NULL. */
struct thread *threads_find(uint64_t number);

/* For a thread about to be created: the lowest free number, or NULL if it cannot be sampled. */
struct thread *threads_claim(void);
void threads_release(struct thread *thread);

/* The start routine to create it with. Set `start` first. */
void *threads_run(void *thread);

/* Gives the calling thread new events and timers. */
void threads_restart_source(void);

/* Completes every thread's file. Signal-safe. */
void threads_suspend(enum ebs_end_cause cause);

/* Goes on after that, as when exec has failed. */
void threads_resume(void);

/* Begins or ends each thread's recording, as phase.h now wants it. Signal-safe. */
void threads_follow_phase(void);

void threads_pass_edges(struct thread *thread);

/* The same for the calling thread, if the delay or the duration has ended. Signal-safe. */
static inline void threads_follow_clock(struct thread *thread) {
    uint64_t due_ns = thread->probes.phase_due_ns;
    if (due_ns != UINT64_MAX && monotonic_ns() >= due_ns) threads_pass_edges(thread);
}

#endif
