/* What decides when a thread is sampled. */
#ifndef EBS_SOURCE_H
#define EBS_SOURCE_H

#include <signal.h>

#include "runtime/settings/settings.h"

struct thread;

struct source {
    /* Once. Returns false, with a sentence in `problem`, if it cannot work here. */
    bool (*prepare)(const struct settings *settings, struct text *problem);

    /* On the thread itself, with signals blocked. From start to stop it gets SAMPLING_SIGNAL. */
    void (*start)(struct thread *thread);
    void (*stop)(struct thread *thread);

    /* After THREAD_BEGIN and before THREAD_END: signal-safe, from any thread, with the lock. */
    void (*begin)(struct thread *thread);
    void (*end)(struct thread *thread);

    /* In signal context, without the lock. */
    void (*on_signal)(struct thread *thread, siginfo_t *info, ucontext_t *context);
};

/* no_source takes no sample: it serves a program that has timers, with sampling off. */
extern const struct source clock_source, counter_source, no_source;

/* Call once, before any source starts. */
void cpu_timers_prepare(void);

/* A timer that signals the thread, with SI_TIMER, after each interval of its CPU time, and
 * interrupts no system call. Signal-safe. */
bool cpu_timer_start(const struct thread *thread, uint64_t interval_ns, int *timer);

#endif
