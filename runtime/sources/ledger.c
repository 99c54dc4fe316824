#include "runtime/sources/ledger.h"

#include <sys/resource.h>

#include "runtime/process/threads.h"

enum {
    /* What a killed run may leave without exact clocks. */
    MAX_PENDING_CPU_NS = 200 * NS_PER_MS,
    /* Where a thread both blocked and was preempted, the most that a preemption is taken to last.
     */
    MAX_PREEMPTION_NS = 10 * NS_PER_MS,
    MAX_RESTLESS_UPDATES = 3,
};

struct switches {
    uint64_t voluntary, involuntary;
};

struct entry {
    uint64_t wait_ns; /* for a BLOCKED record, or 0 */
    bool with_clocks;
};

static uint64_t period_ns(const struct thread *thread) { return thread->file.header.sample_weight; }

static struct switches own_switches(struct ledger *ledger) {
    struct rusage usage = {0};
    SYS(getrusage, RUSAGE_THREAD, &usage);
    struct switches gained = {excess(usage.ru_nvcsw, ledger->voluntary_switches),
                              excess(usage.ru_nivcsw, ledger->involuntary_switches)};
    ledger->voluntary_switches = usage.ru_nvcsw;
    ledger->involuntary_switches = usage.ru_nivcsw;
    return gained;
}

void ledger_open(struct thread *thread) {
    struct ledger *ledger = &thread->clock.ledger;
    if (thread == current_thread) own_switches(ledger);
    /* Begun in retrospect, it has been blocked since then, or it would have noticed. */
    if (thread->probes.edge_ns && ledger->voluntary_switches) ledger->voluntary_switches--;
    ledger->short_wait_credit_ns = random_below(period_ns(thread));
    ledger->cpu_ns = clock_ns(thread_clock(thread, CLOCK_EXACT));
    ledger->wall_ns = thread_now_ns(thread);
}

/* A long wait is recorded as it was. Short ones are sampled, a period at a time. */
static uint64_t weigh_wait(struct thread *thread, uint64_t ns) {
    uint64_t period = period_ns(thread), *credit = &thread->clock.ledger.short_wait_credit_ns;
    if (ns >= period / 2) return ns;
    if ((*credit += ns) < period) return 0;
    *credit -= period;
    return period;
}

/* Returns the part that belongs to the open wait, and enters the rest. */
static uint64_t divide_time_off_cpu(struct thread *thread, uint64_t off_ns, uint64_t now) {
    const struct wait *wait = &thread->clock.wait;
    /* The kernel counts switches only for the thread that asks. */
    struct switches switches =
        thread == current_thread ? own_switches(&thread->clock.ledger) : (struct switches){1, 1};
    uint64_t wait_ns = 0;
    uint64_t *its_switches = wait->yields ? &switches.involuntary : &switches.voluntary;
    if (wait->is_open && *its_switches) {
        wait_ns = min_u64(off_ns, now - wait->start_ns);
        off_ns -= wait_ns;
        --*its_switches;
    }
    uint64_t preempted_ns = off_ns;
    if (switches.voluntary)
        preempted_ns =
            switches.involuntary *
            min_u64(off_ns / (switches.voluntary + switches.involuntary), MAX_PREEMPTION_NS);
    ledger_add(thread, EBS_CLOCKS_PREEMPTED, preempted_ns);
    ledger_add(thread, EBS_CLOCKS_BLOCKED, off_ns - preempted_ns);
    return wait_ns;
}

static struct entry read_clocks(struct thread *thread) {
    struct clock_state *clock = &thread->clock;
    struct ledger *ledger = &clock->ledger;
    struct entry entry = {0};
    const volatile uint32_t *counter = clock->switch_counter;
    uint32_t switches = counter ? *counter : 0;
    uint64_t cpu = clock_ns(thread_clock(thread, CLOCK_EXACT)), now = thread_now_ns(thread);
    if (!cpu) return entry;

    uint64_t on_ns = excess(cpu, ledger->cpu_ns),
             off_ns = excess(excess(now, ledger->wall_ns), on_ns);
    clock->switches_seen = switches;
    ledger->cpu_ns = cpu;
    ledger->wall_ns = now;
    ledger_add(thread, EBS_CLOCKS_CPU, on_ns);
    if (clock->tracks_waits)
        entry.wait_ns = weigh_wait(thread, divide_time_off_cpu(thread, off_ns, now));

    /* Preemption is written promptly, as it goes to the sample before it. */
    const uint64_t *pending = ledger->pending_ns;
    entry.with_clocks =
        pending[EBS_CLOCKS_CPU] >= MAX_PENDING_CPU_NS ||
        pending[EBS_CLOCKS_PREEMPTED] + pending[EBS_CLOCKS_BLOCKED] >= period_ns(thread) / 2;
    return entry;
}

static void write_wait(struct thread *thread, uint64_t ns, uint64_t time_us) {
    const struct wait *wait = &thread->clock.wait;
    struct stack stack = unwind_frame(&thread->unwinder, wait->frame, wait->function);
    uint64_t us = (ns + NS_PER_US / 2) / NS_PER_US;
    if (!thread_add_record(thread, RECORD(EBS_RECORD_BLOCKED, time_us, us), &stack))
        ledger_add(thread, EBS_CLOCKS_BLOCKED, ns);
}

static void write_clocks(struct thread *thread, uint64_t time_us) {
    uint64_t *pending = thread->clock.ledger.pending_ns, us[EBS_CLOCKS_FIELDS];
    for (int i = 0; i < EBS_CLOCKS_FIELDS; i++) us[i] = pending[i] / NS_PER_US;
    /* An earlier record may have counted time that only now turns out to be unsampled. */
    us[EBS_CLOCKS_COVERED] += excess(us[EBS_CLOCKS_UNSAMPLED], us[EBS_CLOCKS_CPU]);
    us[EBS_CLOCKS_CPU] = excess(us[EBS_CLOCKS_CPU], us[EBS_CLOCKS_UNSAMPLED]);
    if (thread_add_record(thread, &(struct record){EBS_RECORD_CLOCKS, time_us, us, COUNT_OF(us)},
                          NULL))
        for (int i = 0; i < EBS_CLOCKS_FIELDS; i++) pending[i] %= NS_PER_US;
}

static void write_entry(struct thread *thread, struct entry entry) {
    uint64_t now = thread->clock.ledger.wall_ns;
    if (entry.with_clocks) {
        write_clocks(thread, now / NS_PER_US);
        thread_add_drops(thread, now);
    }
    if (entry.wait_ns) write_wait(thread, entry.wait_ns, now / NS_PER_US);
}

void ledger_update(struct thread *thread) { write_entry(thread, read_clocks(thread)); }

void ledger_close(struct thread *thread) {
    struct entry entry = read_clocks(thread);
    entry.with_clocks = true;
    write_entry(thread, entry);
}

static void update_if_free(void *thread) {
    if (!thread_try_lock(thread)) return;
    ledger_update(thread);
    thread_unlock(thread);
}

void ledger_update_from_call(struct thread *thread) {
    threads_follow_clock(thread);
    /* With signals blocked: a handler that left by longjmp would keep the lock for ever. */
    run_on_runtime_stack(thread, update_if_free, thread);
    /* Under strace our own system calls are switches, and each would call for the next update. */
    struct clock_state *clock = &thread->clock;
    clock->restless_updates = has_switched(clock) ? clock->restless_updates + 1 : 0;
    if (clock->restless_updates > MAX_RESTLESS_UPDATES)
        clock->switches_seen = *clock->switch_counter;
}
