#include "runtime/trace/encoder.h"

static uint8_t *put_varint(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static size_t varint_size(uint64_t value) { return (70 - __builtin_clzll(value | 1)) / 7; }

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
    while (pushes--) {
        uint64_t address = encoder->frames[kept++] = frames[pushes];
        unsigned slot = ebs_slot_of(address);
        if (encoder->slots[slot] == address && address) {
            *out++ = slot;
        } else {
            *out++ = EBS_SLOT_MISS;
            out = put_varint(out, ebs_zigzag(address - encoder->last_miss));
            encoder->slots[slot] = encoder->last_miss = address;
        }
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
