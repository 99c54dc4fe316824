/* A thread's totals for each path of timers and each user event, since they were last written.
 * Signal-safe; one thread at a time may use a table. */
#ifndef EBS_TOTALS_H
#define EBS_TOTALS_H

#include "runtime/probes/definitions.h"
#include "runtime/trace/raw_file.h"

enum { MAX_PATH_DEPTH = 64, TOTALS_BUCKET_BITS = 12 };

struct amounts {
    uint64_t inclusive, exclusive;
    uint64_t nested; /* the part of `inclusive` during which the same timer was open further out */
};

struct statistics {
    double least, most, sum, squares;
};

/* It is never freed, and other threads may read its first three members. */
struct path {
    const struct path *parent;      /* NULL if it is outermost; it may be another thread's */
    const struct definition *timer; /* or user event; NULL for the root */
    uint32_t depth;
    uint32_t next; /* in its bucket, as an offset in the table's memory */
    uint64_t calls, child_calls;
    union {
        struct statistics statistics;
        struct amounts amounts[0]; /* for each metric */
    };
};

struct totals {
    char *memory; /* the root comes first */
    uint32_t used, stride;
    uint32_t buckets[1 << TOTALS_BUCKET_BITS];
};

/* `totals` must be zero. Fails if there is no memory. */
bool totals_create(struct totals *totals);

static inline struct path *totals_at(const struct totals *totals, uint32_t offset) {
    return (struct path *)(totals->memory + offset);
}

static inline uint32_t *totals_bucket(struct totals *totals, const struct path *parent,
                                      const struct definition *timer) {
    uint64_t key = (uintptr_t)parent * 31 + (uintptr_t)timer;
    return &totals->buckets[key * 0x9e3779b97f4a7c15U >> (64 - TOTALS_BUCKET_BITS)];
}

static inline struct path *totals_find(struct totals *totals, const struct path *parent,
                                       const struct definition *timer) {
    for (uint32_t at = *totals_bucket(totals, parent, timer); at; at = totals_at(totals, at)->next)
        if (totals_at(totals, at)->parent == parent && totals_at(totals, at)->timer == timer)
            return totals_at(totals, at);
    return NULL;
}

/* For a path that is not found. Where there are too many, or it is too deep, the result has
 * omitted_timers in place of some of its callers. */
struct path *totals_add(struct totals *totals, const struct path *parent,
                        const struct definition *timer);

/* Puts the path, which may be NULL, at `frames`, innermost first. Returns its depth. */
size_t path_frames(const struct path *path, uint64_t *frames);

/* Writes those that have changed, and zeroes them. Returns how many. */
unsigned totals_write(struct totals *totals, struct raw_file *file, uint64_t time_us);

void totals_forget(struct totals *totals);

#endif
