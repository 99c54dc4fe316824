/* Decodes the records of one block. Inline, because this is the post-processors' inner loop. */
#ifndef EBS_RECORDS_H
#define EBS_RECORDS_H

#include "postproc/read/raw_file.h"
#include "postproc/symbols/cursor.h"

/* The memory behind a decoder, kept apart so that the decoder itself can live in registers. */
struct frame_store {
    uint64_t slots[EBS_SLOTS];
    uint64_t stack[EBS_MAX_DEPTH]; /* the current stack, outermost first */
};

/* Gives what stands for an address in the stack. Called only when the address misses its slot. */
typedef uint64_t (*address_translator)(void *data, uint64_t address);

struct decoder {
    struct cursor input;
    struct frame_store *frames;
    address_translator translate;
    void *data;
    uint64_t time_us, step_us, previous_miss;
    size_t depth;
};

struct raw_record {
    unsigned type;        /* EBS_TAG_SAMPLE, EBS_TAG_STACK, or an enum ebs_record_type */
    size_t kept;          /* the frames that the stack shares with the one before */
    struct cursor fields; /* of a typed record */
};

static inline struct decoder decoder_start(const struct block *block, struct frame_store *frames,
                                           address_translator translate, void *data) {
    const uint8_t *records = (const uint8_t *)(block->header + 1);
    uint64_t empty = translate(data, 0);
    for (size_t i = 0; i < EBS_SLOTS; i++) frames->slots[i] = empty;
    return (struct decoder){.input = {.at = records, .end = records + block->length},
                            .frames = frames,
                            .translate = translate,
                            .data = data,
                            .time_us = block->header->time_us,
                            .step_us = block->header->step_us};
}

static inline uint64_t take_difference(struct cursor *input) {
    return ebs_unzigzag(cursor_leb(input, false));
}

static inline uint64_t decode_count(struct decoder *decoder, unsigned bits) {
    bits &= EBS_TAG_COUNT_ESCAPE;
    return bits == EBS_TAG_COUNT_ESCAPE ? cursor_leb(&decoder->input, false) : bits;
}

static inline uint64_t decode_frame(struct decoder *decoder) {
    unsigned slot = cursor_byte(&decoder->input);
    if (slot != EBS_SLOT_MISS) return decoder->frames->slots[slot];
    uint64_t address = decoder->previous_miss += take_difference(&decoder->input);
    uint64_t frame = decoder->translate(decoder->data, address);
    decoder->frames->slots[ebs_slot_of(address)] = frame;
    return frame;
}

/* Moves the decoder's time and stack on by one record. Returns false at the end of the block, or
 * with `input.failed` set at a record that is malformed. */
__attribute__((always_inline)) static inline bool decode_record(struct decoder *decoder,
                                                                struct raw_record *record) {
    struct cursor *input = &decoder->input;
    if (cursor_done(input)) return false;
    unsigned tag = cursor_byte(input);
    if (tag < EBS_TAG_STACK) {
        decoder->time_us += take_difference(input);
        *record =
            (struct raw_record){tag, decoder->depth, cursor_take(input, cursor_leb(input, false))};
        input->failed |= tag == 0;
        return !input->failed;
    }
    uint64_t pops = decode_count(decoder, tag >> EBS_TAG_POP_SHIFT);
    uint64_t pushes = decode_count(decoder, tag);
    if (pops > decoder->depth || pushes > EBS_MAX_DEPTH - (decoder->depth - pops)) {
        input->failed = true;
        return false;
    }
    *record = (struct raw_record){.type = tag & EBS_TAG_KIND_MASK, .kept = decoder->depth - pops};
    decoder->depth = record->kept + pushes;
    for (size_t i = record->kept; i < decoder->depth; i++)
        decoder->frames->stack[i] = decode_frame(decoder);
    if (record->type == EBS_TAG_SAMPLE)
        decoder->time_us += decoder->step_us + take_difference(input);
    return !input->failed;
}

/* The next field of a typed record, or 0 if it has no more. */
static inline uint64_t record_field(struct raw_record *record) {
    return cursor_done(&record->fields) ? 0 : cursor_leb(&record->fields, false);
}

/* The same, after `skipped` others. */
static inline uint64_t record_field_after(struct raw_record *record, unsigned skipped) {
    while (skipped--) record_field(record);
    return record_field(record);
}

#endif
