/* Codes records into blocks of memory, as format.h lays them out. Signal-safe; one thread at a
 * time may use an encoder. A block is valid after each call, wherever the process is killed. */
#ifndef EBS_ENCODER_H
#define EBS_ENCODER_H

#include <stdbool.h>

#include "runtime/trace/format.h"

struct stack {
    const uint64_t *frames; /* innermost first */
    size_t depth;           /* at most EBS_MAX_DEPTH */
};

struct record {
    enum ebs_record_type type;
    uint64_t time_us;
    const uint64_t *fields;
    size_t count;
};

#define RECORD(type, time_us, ...)                                                                 \
    (&(struct record){type, time_us, (const uint64_t[]){__VA_ARGS__},                              \
                      sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)})

struct encoder {
    struct ebs_block_header *block; /* NULL while none is open */
    uint8_t *cursor;
    uint64_t time_us, last_miss;
    size_t depth;
    uint64_t slots[EBS_SLOTS];
    uint64_t frames[EBS_MAX_DEPTH]; /* the current stack, outermost first */
};

/* The room that a sample, or a record with its stack, needs. What it does not use of that is either
 * left alone or zeroed. */
static inline size_t encoded_size_bound(size_t depth, size_t field_count) {
    return depth * (1 + EBS_MAX_VARINT) + (field_count + 4) * EBS_MAX_VARINT;
}

/* Opens a block at `memory`, which is aligned. Of `header`, the magic, length and checksum are
 * ignored. The caller sees to it that records fit, and EBS_BLOCK_ALIGNMENT bytes more. */
void encoder_open_block(struct encoder *encoder, void *memory,
                        const struct ebs_block_header *header);

/* Returns where the next block goes. */
uint8_t *encoder_seal_block(struct encoder *encoder);

void encode_sample(struct encoder *encoder, uint64_t time_us, const struct stack *stack);

/* `stack` is NULL for a record that has none. */
void encode_record(struct encoder *encoder, const struct record *record, const struct stack *stack);

#endif
