/* Goes through a thread's typed records once more, without the cost of naming its samples. */
#ifndef EBS_PROBE_READER_H
#define EBS_PROBE_READER_H

#include "postproc/read/records.h"
#include "postproc/tree/profile.h"

struct probe_reader {
    const struct profile *profile;
    const struct thread *thread;
    int fd;
    size_t next_window, next_block;
    struct window window;
    struct decoder decoder; /* has the time of the latest record */
    struct frame_store frames;
};

void probe_reader_open(struct probe_reader *reader, const struct profile *profile,
                       const struct thread *thread);
void probe_reader_close(struct probe_reader *reader);

/* Returns false at the end. The record lasts until the next call. */
bool probe_reader_next(struct probe_reader *reader, struct raw_record *record);

/* Finds the latest record's path of timers among the profile's stacks. Fails if it is no such. */
bool probe_reader_path(const struct probe_reader *reader, uint32_t *stack);

#endif
