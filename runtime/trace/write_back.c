#include "runtime/trace/write_back.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>

#include "runtime/system/files.h"
#include "runtime/system/system.h"
#include "runtime/trace/format.h"
#include "runtime/trace/process_files.h"

#ifndef __NR_close_range
#define __NR_close_range 436
#endif

/* glibc's name for clone(), which no one replaces. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

enum { BUFFER_FREE, BUFFER_FILLING, BUFFER_FULL };
enum { INTERVAL_US = 800000, NO_DESCRIPTOR = -1, WRITER_STARTING = -1, WRITER_IMPOSSIBLE = -2 };

static struct write_back *_Atomic files;
static _Atomic int writer_id; /* the kernel clears it when the thread ends */
static _Atomic int pauses, wake_ups, writer_ready;

static long write_buffer(struct write_back_buffer *buffer, long descriptor) {
    struct buffer_progress filled = buffer->filled, *written = &buffer->written;
    if (filled.end == written->end && filled.sealed == written->sealed) return 0;
    /* The open block goes on changing, so its header is written from a copy, and again later. */
    struct ebs_block_header open = {0};
    struct iovec parts[3] = {{buffer->bytes + written->sealed, filled.sealed - written->sealed}};
    if (filled.end > filled.sealed) {
        struct ebs_block_header *block = (void *)(buffer->bytes + filled.sealed);
        open = *block;
        open.length = filled.end - filled.sealed - sizeof open;
        open.checksum = 0;
        parts[1] = (struct iovec){&open, sizeof open};
        parts[2] = (struct iovec){block + 1, open.length};
    }
    long result = file_write(descriptor, parts, 3, buffer->offset + written->sealed);
    if (result == 0) *written = filled;
    return result;
}

static long drain(struct write_back *state, long descriptor) {
    for (;; state->draining ^= 1) {
        struct write_back_buffer *buffer = &state->buffers[state->draining];
        int was = buffer->state;
        long result = was == BUFFER_FREE ? 0 : write_buffer(buffer, descriptor);
        if (result < 0 || was != BUFFER_FULL) return result;
        buffer->state = BUFFER_FREE;
    }
}

static bool has_news(const struct write_back *state) {
    const struct write_back_buffer *buffer = &state->buffers[state->draining];
    struct buffer_progress filled = buffer->filled;
    return buffer->state == BUFFER_FULL ||
           (buffer->state == BUFFER_FILLING && filled.end != buffer->written.end);
}

/* Opens *descriptor if it has to, and leaves it open. */
static void write_news(struct write_back *state, long *descriptor) {
    if (atomic_flag_test_and_set(&state->busy)) return;
    if (has_news(state)) {
        if (*descriptor < 0) {
            TEXT_BUFFER(path, PATH_MAX);
            process_files_path(&path, "raw", state->thread_number);
            *descriptor = file_open(path.bytes, O_WRONLY);
        }
        state->error = *descriptor < 0 ? *descriptor : drain(state, *descriptor);
    }
    atomic_flag_clear(&state->busy);
}

/* Runs without thread-local storage of its own, and with every signal blocked. */
static int run_writer(void *unused) {
    (void)unused;
    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    if (SYS(close_range, 0, ~0U, 0) < 0)
        for (rlim_t i = 0; i < min_u64(limit.rlim_cur, 1 << 16); i++) SYS(close, i);
    for (struct write_back *file = files; file; file = file->next) file->descriptor = NO_DESCRIPTOR;
    writer_ready = true;

    for (int seen = wake_ups; !pauses;) {
        struct timespec interval = ns_timespec(INTERVAL_US * NS_PER_US);
        SYS(futex, &wake_ups, FUTEX_WAIT_PRIVATE, seen, &interval);
        seen = wake_ups;
        for (struct write_back *file = files; file; file = file->next) {
            write_news(file, &file->descriptor);
            if (file->descriptor + 1 < (long)limit.rlim_cur) continue;
            SYS(close, file->descriptor); /* the last number serves all further files */
            file->descriptor = NO_DESCRIPTOR;
        }
    }
    return 0;
}

static void start_writer(void) {
    static char stack[32 << 10] __attribute__((aligned(16)));
    int none = 0;
    if (pauses || !atomic_compare_exchange_strong(&writer_id, &none, WRITER_STARTING)) return;
    int flags =
        CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    int saved_errno = errno;
    uint64_t mask = block_all_signals();
    writer_ready = false;
    if (__clone(run_writer, stack + sizeof stack, flags, NULL, &writer_id, NULL, &writer_id) < 0)
        writer_id = WRITER_IMPOSSIBLE;
    else /* Until it is ready, it holds copies of the program's descriptors. */
        while (!writer_ready) pause_ns(20 * NS_PER_US);
    restore_signals(mask);
    errno = saved_errno;
}

static void wake_writer(void) {
    wake_ups++;
    SYS(futex, &wake_ups, FUTEX_WAKE_PRIVATE, 1);
}

static void write_without_writer(struct write_back *state) {
    long descriptor = NO_DESCRIPTOR;
    write_news(state, &descriptor);
    if (descriptor >= 0) SYS(close, descriptor);
}

long write_back_start(struct write_back *state, unsigned thread_number) {
    uint8_t *bytes = map_anonymous(2 * WRITE_BACK_BUFFER_SIZE);
    if (!bytes) return -ENOMEM;
    state->buffers[0].bytes = bytes;
    state->buffers[1].bytes = bytes + WRITE_BACK_BUFFER_SIZE;
    state->thread_number = thread_number;
    state->descriptor = NO_DESCRIPTOR;
    state->next = files;
    while (!atomic_compare_exchange_weak(&files, &state->next, state)) continue;
    return 0;
}

long write_back_take_buffer(struct write_back *state, uint64_t offset, uint8_t **bytes) {
    struct write_back_buffer *buffer = &state->buffers[state->filling];
    if (buffer->state != BUFFER_FREE && writer_id <= 0) write_without_writer(state);
    if (buffer->state != BUFFER_FREE) return state->error ? state->error : -EBUSY;
    buffer->offset = offset;
    buffer->written = (struct buffer_progress){0};
    buffer->filled = buffer->written;
    state->records = 0;
    buffer->state = BUFFER_FILLING;
    *bytes = buffer->bytes;
    return 0;
}

void write_back_publish(struct write_back *state, const void *sealed, const void *end) {
    struct write_back_buffer *buffer = &state->buffers[state->filling];
    struct buffer_progress filled = {(const uint8_t *)sealed - buffer->bytes,
                                     (const uint8_t *)end - buffer->bytes, state->records};
    atomic_store_explicit(&buffer->filled, filled, memory_order_release);
}

void write_back_added(struct write_back *state, const void *sealed, const void *end,
                      uint64_t time_us) {
    state->records++;
    write_back_publish(state, sealed, end);
    /* A process that ends before its second record needs no thread. */
    if (writer_id > 0 || state->records == 1) return;
    start_writer();
    if (writer_id != WRITER_IMPOSSIBLE || time_us < state->due_time_us) return;
    state->due_time_us = time_us + INTERVAL_US;
    write_without_writer(state);
}

void write_back_hand_over(struct write_back *state) {
    state->buffers[state->filling].state = BUFFER_FULL;
    state->filling ^= 1;
    wake_writer();
}

long write_back_finish(struct write_back *state, long descriptor, uint64_t *size) {
    while (atomic_flag_test_and_set(&state->busy)) SYS(sched_yield);
    long result = drain(state, descriptor);
    if (result < 0) {
        struct write_back_buffer *failed = &state->buffers[state->draining];
        *size = failed->offset + failed->written.sealed;
    }
    for (; state->buffers[state->draining].state == BUFFER_FULL; state->draining ^= 1) {
        struct write_back_buffer *buffer = &state->buffers[state->draining];
        struct buffer_progress filled = buffer->filled;
        state->lost_records += filled.records - buffer->written.records;
        buffer->state = BUFFER_FREE;
    }
    atomic_flag_clear(&state->busy);
    return result;
}

void write_back_pause(void) {
    pauses++;
    int id = writer_id;
    if (id <= 0) return;
    wake_writer();
    while (SYS(tgkill, SYS(getpid), id, 0) == 0) pause_ns(50 * NS_PER_US);
}

void write_back_resume(void) { pauses--; }

void write_back_after_fork(void) {
    files = NULL;
    writer_id = pauses = 0;
}
