#include "runtime/process/threads.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

#include "runtime/gpu/host.h"
#include "runtime/probes/meters.h"
#include "runtime/probes/phase.h"
#include "runtime/probes/probes.h"
#include "runtime/probes/timer_records.h"
#include "runtime/process/process.h"
#include "runtime/process/signal_stack.h"
#include "runtime/process/signals.h"
#include "runtime/process/unseen_threads.h"
#include "runtime/settings/message.h"
#include "runtime/trace/process_files.h"

/* Each costs six memory mappings, and the program needs most of the kernel's 65,530. */
enum { MAX_THREADS = 4096 };

/* A full quota may last, and thousands of threads would then load the file server. */
static const uint64_t FIRST_RETRY_NS = 50 * (uint64_t)NS_PER_MS,
                      LAST_RETRY_NS = 600 * (uint64_t)NS_PER_S;

/* Further than any stack grows, and nearer than any other mapping lies to an unlimited one. */
static const uint64_t MAX_MAIN_STACK = (uint64_t)1 << 40;

extern void *__libc_stack_end;

static struct thread *_Atomic threads[MAX_THREADS];
static _Atomic int suspensions;
static pthread_key_t exit_key;
static _Atomic bool some_lacked_files;

/* These outlive a fork, which wipes struct thread. */
static THREAD_LOCAL struct home_stack home;
static THREAD_LOCAL uintptr_t entry_sp;
static THREAD_LOCAL int destructor_rounds;

/* Not when it happens, as the note could not be written either. */
static void note_missing_work(void) {
    if (some_lacked_files)
        process_files_note_loss(
            "some threads' work is missing, as their files could not be created in time");
}

static bool create_file(struct thread *thread) {
    if ((thread->has_file = raw_file_create(&thread->file, thread->number))) {
        note_missing_work();
    } else {
        some_lacked_files = true;
        thread->retry_ns = min_u64(2 * thread->retry_ns + FIRST_RETRY_NS, LAST_RETRY_NS);
    }
    return thread->has_file;
}

static void begin_recording(struct thread *thread) {
    if (!thread->attached || thread->recording || suspensions) return;
    if (!thread->has_file && !create_file(thread)) return;
    thread->recording = true;
    uint64_t now = thread_now_ns(thread);
    thread_add_record(
        thread,
        RECORD(EBS_RECORD_THREAD_BEGIN, now / NS_PER_US, thread->id, thread->probes.has_begun),
        NULL);
    process.source->begin(thread);
    probes_begin(thread);
}

static void end_recording(struct thread *thread, enum ebs_end_cause cause) {
    if (!thread->recording) return;
    process.source->end(thread);
    probes_end(thread);
    uint64_t now = thread_now_ns(thread);
    thread_add_drops(thread, now);
    thread_add_record(thread, RECORD(EBS_RECORD_THREAD_END, now / NS_PER_US, cause), NULL);
    thread->recording = false;
}

static void obey_phase(struct thread *thread) {
    uint64_t now = thread_now_ns(thread);
    bool is_wanted = phase_includes(thread, now);
    /* Even a thread that is never wanted leaves a file that is complete. */
    if (is_wanted || !thread->probes.has_begun) begin_recording(thread);
    if (!is_wanted) end_recording(thread, EBS_END_PAUSE);
    thread->probes.phase_due_ns = phase_next_edge(now);
    if (!thread->has_file && thread->retry_ns)
        thread->probes.phase_due_ns =
            min_u64(thread->probes.phase_due_ns, monotonic_ns() + thread->retry_ns);
}

/* Nothing wakes a thread when the delay or the duration ends, so it is recorded as of then. */
static void pass_edges(struct thread *thread) {
    while (thread->attached && thread->probes.phase_due_ns <= monotonic_ns()) {
        thread->probes.edge_ns = thread->probes.phase_due_ns;
        obey_phase(thread);
        thread->probes.edge_ns = 0;
    }
}

static void pass_own_edges(void *argument) {
    struct thread *thread = argument;
    if (thread->probes.timers && timers_are_interrupted(thread->probes.timers)) return;
    if (atomic_exchange(&thread->locked, true)) return;
    pass_edges(thread);
    thread_unlock(thread);
}

void threads_pass_edges(struct thread *thread) {
    if (thread->attached) run_on_runtime_stack(thread, pass_own_edges, thread);
}

static void follow_phase(void *unused) {
    (void)unused;
    for (size_t i = 0; i < MAX_THREADS && threads[i]; i++) {
        if (!thread_lock(threads[i])) continue;
        pass_edges(threads[i]);
        if (threads[i]->attached) obey_phase(threads[i]);
        thread_unlock(threads[i]);
    }
}

void threads_follow_phase(void) { run_on_runtime_stack(current_thread, follow_phase, NULL); }

struct thread *threads_find(uint64_t number) {
    return number < MAX_THREADS ? threads[number] : NULL;
}

static void attach(void *argument) {
    struct thread *thread = current_thread = argument;
    thread->id = SYS(gettid);
    thread->unwinder.home = home;
    thread->unwinder.entry_sp = entry_sp;
    thread->unwinder.max_depth = process.settings.max_depth;
    signal_stack_use(thread_signal_stack(thread), SIGNAL_STACK_SIZE);
    bool locked = thread_lock(thread);
    process.source->start(thread);
    probes_start(thread);
    thread->attached = true;
    if (!locked) return;
    obey_phase(thread);
    thread_unlock(thread);
}

/* PAPI has cancellation points, and a thread that ended in one would keep its locks. */
static void run_uncancelled(void (*function)(void *), struct thread *thread) {
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    run_on_runtime_stack(thread, function, thread);
    pthread_setcancelstate(state, &state);
}

static void sample_this_thread(struct thread *thread) {
    run_uncancelled(attach, thread);
    pthread_setspecific(exit_key, thread);
    signals_unblock(thread->start.blocks_our_signal);
}

static void restart_source(void *argument) {
    struct thread *thread = argument;
    if (!thread_lock(thread)) return;
    end_recording(thread, EBS_END_RESTART);
    process.source->stop(thread);
    meters_stop(thread);
    process.source->start(thread);
    meters_start(thread);
    obey_phase(thread);
    thread_unlock(thread);
}

void threads_restart_source(void) {
    int saved_errno = errno;
    if (current_thread && current_thread->attached) run_uncancelled(restart_source, current_thread);
    errno = saved_errno;
}

static void detach(void *argument) {
    struct thread *thread = argument;
    thread->clock.wait.is_open = false; /* its frame is gone */
    bool locked = thread_lock(thread);
    if (locked) pass_edges(thread);
    if (locked) end_recording(thread, EBS_END_THREAD);
    probes_stop(thread);
    unseen_threads_discount_caller();
    thread->attached = false;
    if (locked) thread_unlock(thread);
    process.source->stop(thread);
    signal_stack_release();
    current_thread = NULL;
}

/* Waits for the last round of destructors, so that the program's own are sampled. */
static void on_thread_exit(void *argument) {
    struct thread *thread = current_thread;
    if (!thread || !thread->attached) return;
    if (++destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(exit_key, argument);
        return;
    }
    run_uncancelled(detach, thread);
    if (!thread->recording) threads_release(thread);
}

static void find_first_stack(void) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    size_t size = min_u64(limit.rlim_cur, MAX_MAIN_STACK);
    bool is_main = (uintptr_t)__libc_stack_end - here < size;
    entry_sp = is_main ? (uintptr_t)__libc_stack_end : 0;
    home = home_stack_at(is_main ? entry_sp : here, size, is_main);
}

void threads_start(void) {
    if (!threads[0]) pthread_key_create(&exit_key, on_thread_exit);
    for (size_t i = 0; i < MAX_THREADS && threads[i]; i++) threads[i] = NULL;
    suspensions = 0;
    some_lacked_files = false;
    unseen_threads_start();

    /* A child keeps its stacks: it may be running on one. */
    struct thread *thread = current_thread;
    current_thread = NULL;
    if (thread) memset(thread, 0, sizeof *thread);
    threads[0] = thread;
    threads_adopt();
}

void threads_adopt(void) {
    struct thread *thread =
        destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS ? threads_claim() : NULL;
    if (!thread) return;
    if (!home.readable.end) find_first_stack();
    thread->start.blocks_our_signal = signals_program_blocks_ours();
    sample_this_thread(thread);
}

struct thread *threads_claim(void) {
    struct thread *spare = NULL;
    for (unsigned number = 0; number < MAX_THREADS; number++) {
        struct thread *thread = threads[number];
        if (!thread) {
            if (!spare && !(spare = thread_allocate())) break;
            spare->number = number;
            spare->claimed = true;
            if (atomic_compare_exchange_strong(&threads[number], &thread, spare)) return spare;
        } else if (!spare && !thread->claimed && !atomic_exchange(&thread->claimed, true)) {
            return thread;
        }
    }
    process_warn_of_loss(
        "some threads are not sampled: memory ran out, or over 4096 were alive at once");
    return NULL;
}

void threads_release(struct thread *thread) {
    /* Number 0 stays the main thread's. */
    if (thread->number) thread->claimed = false;
}

void *threads_run(void *argument) {
    struct thread *thread = argument;
    struct thread_start start = thread->start;
    home = home_stack_at((uintptr_t)__builtin_frame_address(0), start.stack_size, false);
    sample_this_thread(thread);
    return start.function(start.argument);
}

static void suspend_all(void *cause) {
    if (process.settings.delay_ns || process.settings.duration_ns) follow_phase(NULL);
    note_missing_work();
    unseen_threads_check();
    suspensions++;
    write_back_pause();
    for (size_t i = 0; i < MAX_THREADS && threads[i]; i++) {
        struct thread *thread = threads[i];
        if (!thread_lock(thread)) continue;
        end_recording(thread, (uintptr_t)cause);
        if (thread->has_file) raw_file_finish(&thread->file);
        thread_unlock(thread);
    }
}

static void resume_all(void *unused) {
    write_back_resume();
    suspensions--;
    follow_phase(unused);
}

void threads_suspend(enum ebs_end_cause cause) {
    gpu_suspend(cause);
    run_on_runtime_stack(current_thread, suspend_all, (void *)(uintptr_t)cause);
}

void threads_resume(void) { run_on_runtime_stack(current_thread, resume_all, NULL); }
