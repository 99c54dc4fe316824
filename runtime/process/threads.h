/* The life of sampled threads, from their creation to the end of the process. */
#ifndef EBS_THREADS_H
#define EBS_THREADS_H

#include "runtime/process/thread.h"

/* Starts to sample the calling thread as thread 0. In a forked child, forgets all others. */
void threads_start(void);

/* For a thread about to be created: the lowest free number, or NULL if it cannot be sampled. */
struct thread *threads_claim(void);
void threads_release(struct thread *thread);

/* The start routine to create it with. Set `start` first. */
void *threads_run(void *thread);

/* Completes every thread's file. Signal-safe. */
void threads_suspend(enum ebs_end_cause cause);

/* Goes on after that, as when exec has failed. */
void threads_resume(void);

#endif
