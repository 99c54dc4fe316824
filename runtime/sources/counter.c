/* Samples on a counter's overflow: by PAPI_overflow on each thread or, where PAPI cannot serve a
 * thread, by asking the kernel for the same event. */
#include "runtime/sources/counter.h"

#include <fcntl.h>

#include "runtime/process/process.h"
#include "runtime/process/signals.h"
#include "runtime/process/thread.h"
#include "runtime/sources/events.h"

static struct event_choice choice;

static bool prepare(const struct settings *settings, struct text *problem) {
    bool works = event_choose(settings, &choice, problem);
    if (works && choice.through_papi && choice.requests.descriptor < 0) {
        text_add(problem, "PAPI events need libebs to be loaded before libc: use tau_exec");
        works = false;
    }
    /* A thread can run only one of PAPI's event sets, and the program's comes first. */
    if (papi_is_the_programs()) choice.through_papi = false;
    if (!works || !choice.through_papi) papi_unload();
    return works;
}

void counter_after_fork(void) { choice.through_papi = false; }

static uint64_t papi_event_id(const struct counter_state *counter) {
    uint64_t id = 0;
    SYS(ioctl, counter->papi.requests.descriptor, PERF_EVENT_IOC_ID, &id);
    return id;
}

static bool start_papi(struct counter_state *counter) {
    const struct settings *settings = &process.settings;
    if (papi_open(&counter->papi, settings->source_name, (int)settings->period)) return false;
    counter->papi_event_id = papi_event_id(counter);
    if (SYS(fcntl, counter->papi.requests.descriptor, F_SETSIG, SAMPLING_SIGNAL) == 0 &&
        papi_start(&counter->papi))
        return true;
    papi_close(&counter->papi);
    return false;
}

static void start(struct thread *thread) {
    struct counter_state *counter = &thread->counter;
    *counter = (struct counter_state){0};
    thread->file.header.sample_weight = process.settings.period;
    counter->through_papi = choice.through_papi && start_papi(counter);
    if (counter->through_papi) return;
    counter->event = perf_event_start(choice.requests.attributes, false);
    if (!counter->event)
        process_warn("some threads are not sampled: the kernel refused their counter (see ulimit "
                     "-l and -n)");
}

static void stop(struct thread *thread) {
    perf_event_stop(thread->counter.event);
    /* If the program has closed the descriptor, PAPI must not touch what now has its number. */
    if (!thread->counter.through_papi ||
        papi_event_id(&thread->counter) != thread->counter.papi_event_id)
        return;
    papi_close(&thread->counter.papi);
    if (thread->number) papi_leave_thread();
}

static void on_signal(struct thread *thread, siginfo_t *info, ucontext_t *context) {
    (void)info;
    if (!thread_try_lock(thread)) {
        thread->dropped_samples += thread->recording;
        return;
    }
    thread_add_sample(thread, monotonic_ns(), context);
    thread_unlock(thread);
}

static void do_nothing(struct thread *thread) { (void)thread; }

const struct source counter_source = {prepare, start, stop, do_nothing, do_nothing, on_signal};
