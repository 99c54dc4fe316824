/* A thread's raw file. All is signal-safe, and one thread at a time may use a file.
 *
 * Records go into a window of memory. On a local disk that is a shared mapping of the file, so
 * they are safe at once. Elsewhere it is a buffer, which write_back.h takes to the file.
 */
#ifndef EBS_RAW_FILE_H
#define EBS_RAW_FILE_H

#include "runtime/trace/encoder.h"
#include "runtime/trace/write_back.h"

struct raw_file {
    /* For the next block. The caller sets these; a change starts a block. */
    struct ebs_block_header header;
    /* Set it for a burst of records: with both buffers full, it then waits rather than lose one. */
    bool may_write_through;

    unsigned thread_number;
    bool mapped;
    uint8_t *window, *window_end; /* NULL without a window */
    uint8_t *free;                /* where the next block goes, while none is open */
    uint64_t offset;              /* in the file: of the window, or else of the next block */
    uint64_t lost_records, retry_time_us;
    struct write_back write_back;
    struct encoder encoder;
};

/* `file` must be zero and must last. On failure it tells the user. */
bool raw_file_create(struct raw_file *file, unsigned thread_number);

/* These return false, and count the loss, if there is nowhere to write. */
bool raw_file_add_sample(struct raw_file *file, uint64_t time_us, const struct stack *stack);
bool raw_file_add_record(struct raw_file *file, const struct record *record,
                         const struct stack *stack);

/* Leaves the file complete, without its unused tail. More may still be added. */
void raw_file_finish(struct raw_file *file);

#endif
