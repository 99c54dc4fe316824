/* Samples user time by the task clock and kernel time by the tick, or both by the tick. */
#include "runtime/sources/clock.h"

#include <sys/utsname.h>

#include "runtime/process/process.h"
#include "runtime/process/signals.h"
#include "runtime/sources/ledger.h"
#include "runtime/trace/process_files.h"

/* Longer than two ticks of any kernel: the signal was blocked. */
enum { HELD_NS = 25 * NS_PER_MS };

static uint64_t period_ns, task_period_ns;
static bool ticks_interrupt_calls;

static bool kernel_is_before(uint64_t major, uint64_t minor) {
    struct utsname system = {0};
    SYS(uname, &system);
    const char *at = system.release;
    uint64_t running_major = 0, running_minor = 0;
    if (parse_number(&at, 10, &running_major) && *at++ == '.')
        parse_number(&at, 10, &running_minor);
    return running_major < major || (running_major == major && running_minor < minor);
}

void cpu_timers_prepare(void) {
    ticks_interrupt_calls = kernel_is_before(FIRST_KERNEL_WITH_TIMER_TASK_WORK);
}

static bool prepare(const struct settings *settings, struct text *problem) {
    (void)problem;
    period_ns = settings->period * NS_PER_US;
    /* Off by a twentieth of the golden ratio, so that no round period of the program's, and none
     * of the kernel's, keeps in step with it. */
    task_period_ns = period_ns - period_ns * 30902 / 1000000;
    return true;
}

static perf_page *start_task_clock(struct clock_state *clock, uint64_t ns, bool once) {
    perf_page *page =
        perf_event_start(perf_user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, ns), once);
    clock->has_task_clock = page;
    /* The kernel updates the page, under this sequence lock, when it schedules the thread in. The
     * page is not inherited, so only a thread that a child cannot mistake for its own may look. */
    clock->switch_counter = page && threads_are_wiped_on_fork ? &page->lock : NULL;
    if (clock->switch_counter) clock->switches_seen = *clock->switch_counter;
    if (!page)
        process_files_note("perf_event_open is forbidden or out of locked memory (ulimit -l), so "
                           "threads were sampled at the kernel's tick");
    return page;
}

bool cpu_timer_start(const struct thread *thread, uint64_t interval_ns, int *timer) {
    struct sigevent event = {.sigev_value.sival_ptr = &sampling_timer_tag,
                             .sigev_signo = SAMPLING_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = thread->id};
    /* An older kernel signals from within a system call, unless only user ticks advance the clock.
     */
    clockid_t id = thread_clock(thread, ticks_interrupt_calls ? CLOCK_USER_TICKS : CLOCK_EXACT);
    if (SYS(timer_create, id, &event, timer) < 0) return false;
    struct itimerspec times = {ns_timespec(interval_ns), ns_timespec(interval_ns)};
    SYS(timer_settime, *timer, 0, &times, NULL);
    return true;
}

static void start_tick_timer(struct thread *thread) {
    if (!(thread->clock.has_timer = cpu_timer_start(thread, 1, &thread->clock.timer)))
        process_files_note("some threads got no CPU timer (ulimit -i), so their time in the kernel "
                           "is spread over their other samples");
}

static void start(struct thread *thread) {
    struct clock_state *clock = &thread->clock;
    *clock = (struct clock_state){.tracks_waits = process.settings.source == SOURCE_ITIMER};
    thread->file.header.sample_weight = task_period_ns;
    thread->file.header.step_us = task_period_ns / NS_PER_US;
    /* Random phases give threads that are shorter than the period their fair share. */
    for (int i = 0; i < 2; i++) clock->tick_credit_ns[i] = random_below(period_ns);
    start_tick_timer(thread);
    uint64_t first_ns = 1 + random_below(task_period_ns);
    clock->first_event = start_task_clock(clock, first_ns, true);
    clock->first_due_ns = clock_ns(thread_clock(thread, CLOCK_EXACT)) + first_ns;
}

static void stop(struct thread *thread) {
    struct clock_state *clock = &thread->clock;
    clock->tracks_waits = false;
    perf_event_stop(clock->first_event);
    perf_event_stop(clock->event);
    if (clock->has_timer) SYS(timer_delete, clock->timer);
}

static void begin(struct thread *thread) {
    thread->clock.user_ticks_ns = clock_ns(thread_clock(thread, CLOCK_USER_TICKS));
    thread->clock.all_ticks_ns = clock_ns(thread_clock(thread, CLOCK_ALL_TICKS));
    ledger_open(thread);
    thread->clock.cpu_at_tick_ns = thread->clock.ledger.cpu_ns;
}

/* The program blocked our signal behind our back, and no stack tells where that time went. */
static bool account_held_time(struct thread *thread, uint64_t user_ns) {
    if (user_ns < HELD_NS) return false;
    /* By the exact clock: over a minute, the ticks' error would outweigh the work nearby. */
    ledger_add(thread, EBS_CLOCKS_UNSAMPLED,
               excess(clock_ns(thread_clock(thread, CLOCK_EXACT)), thread->clock.cpu_at_tick_ns));
    return true;
}

static void read_ticks(struct thread *thread, uint64_t *user_ns, uint64_t *all_ns) {
    struct clock_state *clock = &thread->clock;
    *user_ns = excess(clock_ns(thread_clock(thread, CLOCK_USER_TICKS)), clock->user_ticks_ns);
    *all_ns = excess(clock_ns(thread_clock(thread, CLOCK_ALL_TICKS)), clock->all_ticks_ns);
    clock->user_ticks_ns += *user_ns;
    clock->all_ticks_ns += *all_ns;
}

static void end(struct thread *thread) {
    uint64_t user_ns = 0, all_ns = 0;
    read_ticks(thread, &user_ns, &all_ns);
    if (thread->clock.has_timer) account_held_time(thread, user_ns);
    ledger_close(thread);
}

/* Records whole periods, so that a long period means few records. `context` may be NULL. */
static void add_tick(struct thread *thread, uint64_t ns, bool in_kernel,
                     const ucontext_t *context) {
    if (!in_kernel && thread->clock.has_task_clock) return;
    uint64_t *credit = &thread->clock.tick_credit_ns[in_kernel];
    uint64_t weight_ns = (*credit + ns) / period_ns * period_ns;
    *credit = (*credit + ns) % period_ns;
    if (!weight_ns) return;
    struct stack stack = context ? unwind_context(&thread->unwinder, context) : (struct stack){0};
    bool written = thread_add_record(
        thread,
        RECORD(EBS_RECORD_TICK, monotonic_ns() / NS_PER_US, weight_ns / NS_PER_US, in_kernel),
        &stack);
    ledger_add(thread, written ? EBS_CLOCKS_COVERED : EBS_CLOCKS_UNSAMPLED, weight_ns);
}

static void on_tick(struct thread *thread, const ucontext_t *context) {
    uint64_t user_ns = 0, all_ns = 0;
    read_ticks(thread, &user_ns, &all_ns);
    uint64_t kernel_ns = excess(all_ns, user_ns);
    if (!account_held_time(thread, user_ns)) {
        if (ticks_interrupt_calls) add_tick(thread, kernel_ns, true, NULL);
        add_tick(thread, ticks_interrupt_calls ? user_ns : all_ns,
                 !ticks_interrupt_calls && kernel_ns > user_ns, context);
    }
    ledger_update(thread);
    thread->clock.cpu_at_tick_ns = thread->clock.ledger.cpu_ns;
}

static void on_task_clock(struct thread *thread, const ucontext_t *context) {
    struct clock_state *clock = &thread->clock;
    uint64_t now = monotonic_ns();
    if (now < clock->quiet_until_ns) {
        thread->dropped_samples++;
        return;
    }
    bool written = thread_add_sample(thread, now, context);
    ledger_add(thread, written ? EBS_CLOCKS_COVERED : EBS_CLOCKS_UNSAMPLED, task_period_ns);
    /* However slow its stacks are to unwind, the program gets half of the time. One slow sample
     * does not count: the thread may have been preempted in it. */
    uint64_t cost = monotonic_ns() - now;
    clock->quiet_until_ns = now + cost + min_u64(cost, clock->last_cost_ns);
    clock->last_cost_ns = cost;
    if (has_switched(clock)) ledger_update(thread);
}

static void on_signal(struct thread *thread, siginfo_t *info, ucontext_t *context) {
    struct clock_state *clock = &thread->clock;
    bool is_tick = info->si_code == SI_TIMER;
    if (thread_try_lock(thread)) {
        /* A longjmp has left the call. */
        uintptr_t sp = context_register(context, REGISTER_SP);
        if (sp > clock->wait.frame.sp && range_holds_word(thread->unwinder.home.readable, sp))
            clock->wait.is_open = false;
        (is_tick ? on_tick : on_task_clock)(thread, context);
        thread_unlock(thread);
    } else if (!is_tick && thread->recording) {
        thread->dropped_samples++;
    }
    /* The first event's one signal is lost if another SIGURG is pending, so ticks also look. */
    if (clock->has_task_clock && !clock->event &&
        (!is_tick || clock_ns(thread_clock(thread, CLOCK_EXACT)) > clock->first_due_ns)) {
        /* An interrupted wrapper may be about to read the old page. */
        perf_event_retire(clock->first_event);
        clock->event = start_task_clock(clock, task_period_ns, false);
    }
}

const struct source clock_source = {prepare, start, stop, begin, end, on_signal};
