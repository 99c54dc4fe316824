/* Takes buffered records to their files, at least once a second, where a file cannot be mapped.
 *
 * One thread does so for the whole process. A thread that has gone to sleep cannot write its own
 * last samples, and none should wait on a file server. That thread has a descriptor table of its
 * own, so files stay open out of the program's sight and the metadata server is left in peace.
 * All here is signal-safe, and is called by the file's user unless it says otherwise.
 */
#ifndef EBS_WRITE_BACK_H
#define EBS_WRITE_BACK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { WRITE_BACK_BUFFER_SIZE = 48 << 10 };

struct buffer_progress {
    uint16_t sealed, end; /* an open block lies between them */
    uint32_t records;
} __attribute__((aligned(8)));

struct write_back_buffer {
    uint8_t *bytes;
    uint64_t offset; /* in the file */
    _Atomic int state;
    _Atomic struct buffer_progress filled;
    struct buffer_progress written;
};

struct write_back {
    struct write_back *next;
    unsigned thread_number;
    struct write_back_buffer buffers[2];
    unsigned filling, draining; /* indexes of buffers */
    uint32_t records;           /* in the buffer that is being filled */
    uint64_t due_time_us, lost_records;
    atomic_flag busy; /* someone is writing */
    _Atomic long error;
    long descriptor; /* the writer thread's */
};

/* `state` must be zero and must last. Failures are negated error numbers. */
long write_back_start(struct write_back *state, unsigned thread_number);

/* Gives a buffer for the file's bytes from `offset` on, unless both are still unwritten. */
long write_back_take_buffer(struct write_back *state, uint64_t offset, uint8_t **bytes);

/* The buffer is valid up to `end`, and its open block starts at `sealed`. */
void write_back_publish(struct write_back *state, const void *sealed, const void *end);

/* The same, after a record was added. */
void write_back_added(struct write_back *state, const void *sealed, const void *end,
                      uint64_t time_us);

void write_back_hand_over(struct write_back *state);

/* Writes what was handed over. If that fails, counts the loss and moves *size back. */
long write_back_finish(struct write_back *state, long descriptor, uint64_t *size);

/* Between these, which any thread may call, the process has no writer thread. */
void write_back_pause(void);
void write_back_resume(void);

void write_back_after_fork(void);

#endif
