#include "runtime/trace/encoder.h"

enum { BATCH = 32 };

static size_t varint_size(uint64_t value) { return (70 - __builtin_clzll(value | 1)) / 7U; }

static uint8_t *put_varint(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* For values whose size the processor cannot guess. It may overwrite the 7 bytes after. */
static inline uint8_t *put_varint_without_branches(uint8_t *out, uint64_t value) {
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    if (value >> 56) return put_varint(out, value);
    size_t size = varint_size(value);
    value = (value & 0x000000000fffffff) | (value & 0x00fffffff0000000) << 4;
    value = (value & 0x00003fff00003fff) | (value & 0x0fffc0000fffc000) << 2;
    value = (value & 0x007f007f007f007f) | (value & 0x3f803f803f803f80) << 1;
    *(word *)out = value | 0x0080808080808080U >> 8 * (8 - size);
    return out + size;
}

void encoder_open_block(struct encoder *encoder, void *memory,
                        const struct ebs_block_header *header) {
    struct ebs_block_header *block = memory;
    *block = (struct ebs_block_header){.module_epoch = header->module_epoch,
                                       .time_us = header->time_us,
                                       .sample_weight = header->sample_weight,
                                       .step_us = header->step_us};
    __atomic_store_n(&block->magic, EBS_BLOCK_MAGIC, __ATOMIC_RELEASE);
    encoder->block = block;
    encoder->cursor = (uint8_t *)(block + 1);
    encoder->time_us = header->time_us;
    encoder->last_miss = encoder->depth = 0;
    for (size_t i = 0; i < EBS_SLOTS; i++) encoder->slots[i] = 0;
    encoder->slots[ebs_slot_of(0)] = EBS_FRAME_CUT; /* belongs elsewhere, so nothing matches it */
}

uint8_t *encoder_seal_block(struct encoder *encoder) {
    struct ebs_block_header *block = encoder->block;
    uint8_t *end = (uint8_t *)block + ebs_block_span(block->length);
    while (encoder->cursor < end) *encoder->cursor++ = 0;
    __atomic_store_n(&block->checksum, ebs_block_checksum(block), __ATOMIC_RELEASE);
    encoder->block = NULL;
    return end;
}

static void commit(struct encoder *encoder, uint8_t *end, uint64_t time_us) {
    encoder->cursor = end;
    encoder->time_us = time_us;
    __atomic_store_n(&encoder->block->length, end - (uint8_t *)(encoder->block + 1),
                     __ATOMIC_RELEASE);
}

static unsigned count_in_tag(size_t count) {
    return count < EBS_TAG_COUNT_ESCAPE ? count : EBS_TAG_COUNT_ESCAPE;
}

/* Codes `count` frames, from *outermost down, and copies them to `pushed`. No branch depends on
 * whether a frame misses its slot: a wrong guess there costs as much as ten frames. It may put
 * BATCH zeros after its output. */
static uint8_t *put_frames(struct encoder *encoder, uint8_t *out, const uint64_t *outermost,
                           uint64_t *pushed, size_t count) {
    uint8_t codes[2 * BATCH] = {0}, misses[BATCH] = {0};
    size_t miss_count = 0, done = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = pushed[i] = *outermost--;
        unsigned slot = ebs_slot_of(address);
        codes[i] = slot;
        misses[miss_count] = i;
        miss_count += encoder->slots[slot] != address;
        encoder->slots[slot] = address;
    }
    for (size_t i = 0; i < miss_count; done = misses[i++] + 1) {
        __builtin_memcpy(out, codes + done, BATCH);
        out += misses[i] - done;
        *out++ = EBS_SLOT_MISS;
        out = put_varint_without_branches(out, ebs_zigzag(pushed[misses[i]] - encoder->last_miss));
        encoder->last_miss = pushed[misses[i]];
    }
    __builtin_memcpy(out, codes + done, BATCH);
    return out + count - done;
}

static uint8_t *put_stack(struct encoder *encoder, unsigned tag, const struct stack *stack) {
    const uint64_t *frames = stack->frames;
    size_t depth = stack->depth, kept = 0;
    size_t comparable = depth < encoder->depth ? depth : encoder->depth;
    while (kept < comparable && encoder->frames[kept] == frames[depth - 1 - kept]) kept++;
    size_t pops = encoder->depth - kept, pushes = depth - kept;
    encoder->depth = depth;

    uint8_t *out = encoder->cursor;
    if (tag == EBS_TAG_STACK && !pops && !pushes) return out;
    *out++ = tag | count_in_tag(pops) << EBS_TAG_POP_SHIFT | count_in_tag(pushes);
    if (pops >= EBS_TAG_COUNT_ESCAPE) out = put_varint(out, pops);
    if (pushes >= EBS_TAG_COUNT_ESCAPE) out = put_varint(out, pushes);
    for (size_t count; pushes; pushes -= count, kept += count) {
        count = pushes < BATCH ? pushes : BATCH;
        out = put_frames(encoder, out, frames + pushes - 1, encoder->frames + kept, count);
    }
    return out;
}

void encode_sample(struct encoder *encoder, uint64_t time_us, const struct stack *stack) {
    uint8_t *out = put_stack(encoder, EBS_TAG_SAMPLE, stack);
    out = put_varint(out, ebs_zigzag(time_us - encoder->time_us - encoder->block->step_us));
    commit(encoder, out, time_us);
}

void encode_record(struct encoder *encoder, const struct record *record,
                   const struct stack *stack) {
    uint8_t *out = stack ? put_stack(encoder, EBS_TAG_STACK, stack) : encoder->cursor;
    size_t count = record->count, length = 0;
    while (count && !record->fields[count - 1]) count--;
    for (size_t i = 0; i < count; i++) length += varint_size(record->fields[i]);
    *out++ = record->type;
    out = put_varint(out, ebs_zigzag(record->time_us - encoder->time_us));
    out = put_varint(out, length);
    for (size_t i = 0; i < count; i++) out = put_varint(out, record->fields[i]);
    commit(encoder, out, record->time_us);
}
