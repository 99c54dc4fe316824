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

extern const struct source clock_source, counter_source;

#endif
