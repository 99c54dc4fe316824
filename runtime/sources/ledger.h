/* Accounts for all of a thread's time, on the CPU and off it. All is signal-safe. */
#ifndef EBS_LEDGER_H
#define EBS_LEDGER_H

#include "runtime/process/thread.h"

/* The kernel calls these PROF, VIRT and SCHED. */
enum thread_clock_kind { CLOCK_ALL_TICKS, CLOCK_USER_TICKS, CLOCK_EXACT };

/* Any thread of this process can read it. The child of a vfork cannot, which is as well. */
static inline clockid_t thread_clock(const struct thread *thread, enum thread_clock_kind kind) {
    enum { PER_THREAD = 4 };
    return (clockid_t)(~(unsigned)thread->id << 3 | PER_THREAD | kind);
}

static inline bool has_switched(const struct clock_state *clock) {
    const volatile uint32_t *counter = clock->switch_counter;
    return counter && *counter != clock->switches_seen;
}

/* These need the thread's lock. Only ledger_update() has to run on the thread itself. */
void ledger_open(struct thread *thread);
void ledger_update(struct thread *thread);
void ledger_close(struct thread *thread);

static inline void ledger_add(struct thread *thread, enum ebs_clocks_field field, uint64_t ns) {
    thread->clock.ledger.pending_ns[field] += ns;
}

/* ledger_update() for wrappers: it takes the lock, and needs little stack. */
void ledger_update_from_call(struct thread *thread);

/* Shorter calls are not worth a system call to see whether they blocked. */
enum { MIN_WAIT_NS = 3000 };

/* The calling thread, if its waits are wanted. */
static inline struct thread *waiting_thread(void) {
    struct thread *thread = current_thread;
    return thread && thread->clock.tracks_waits ? thread : NULL;
}

/* Gives any time spent off the CPU so far to the open wait, if there is one, and closes it. With a
 * switch counter this reads no clock, unless the thread did leave the CPU. */
static inline void close_wait(struct thread *thread) {
    struct clock_state *clock = &thread->clock;
    if (clock->switch_counter
            ? has_switched(clock)
            : clock->wait.is_open && monotonic_ns() - clock->wait.start_ns >= MIN_WAIT_NS)
        ledger_update_from_call(thread);
    clock->wait.is_open = false;
}

/* Field by field: copying a structure that was just built stalls for longer than all the rest. */
static inline void open_wait(struct thread *thread, uintptr_t function, struct frame frame) {
    struct wait *wait = &thread->clock.wait;
    if (!thread->clock.switch_counter) wait->start_ns = monotonic_ns();
    wait->function = function;
    wait->yields = false;
    wait->frame.pc = frame.pc;
    wait->frame.sp = frame.sp;
    wait->frame.fp = frame.fp;
    atomic_signal_fence(memory_order_release);
    wait->is_open = true;
}

/* Brackets a call that may block. `outer` gets the wait that end_wait() goes back to. `thread` is
 * from waiting_thread(). */
static inline __attribute__((always_inline)) void
begin_wait(struct thread *thread, const void *function, struct wait *outer) {
    *outer = (struct wait){0};
    if (!thread) return;
    struct frame frame = current_frame();
    struct wait *wait = &thread->clock.wait;
    if (__builtin_expect(wait->is_open, 0)) {
        /* One that is not above us on the stack was left by longjmp. */
        wait->is_open = wait->frame.sp > frame.sp;
        *outer = *wait;
    }
    close_wait(thread);
    open_wait(thread, (uintptr_t)function, frame);
}

static inline void mark_wait_as_yield(struct thread *thread) { thread->clock.wait.yields = true; }

static inline void end_wait(const struct wait *outer) {
    struct thread *thread = waiting_thread(); /* afresh: a coroutine may have changed threads */
    if (!thread) return;
    close_wait(thread);
    if (__builtin_expect(outer->is_open, 0)) open_wait(thread, outer->function, outer->frame);
}

#endif
