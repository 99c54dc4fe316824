/* Seeded properties: whatever the runtime's encoder writes, the reader gives back, and damage
 * costs only the blocks that it touches. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "postproc/read/records.h"
#include "runtime/trace/encoder.h"

enum { SEEDS = 40, MAX_FIELDS = 8, MAX_FILE_BYTES = 1 << 20, POOL = 600 };

/* A record, reduced to what can be compared. */
struct fact {
    uint64_t block_offset, time_us, type, stack_hash, field_hash;
};

struct trace {
    GRand *random;
    uint8_t *bytes;
    size_t size;
    GArray *facts;
    uint64_t pool[POOL], frames[EBS_MAX_DEPTH]; /* the stack is the last `depth` frames */
    size_t depth;
    uint64_t time_us;
};

static uint64_t mix(uint64_t hash, uint64_t value) { return (hash + 1) * 0x100000001b3U ^ value; }

static size_t below(struct trace *trace, size_t end) {
    return g_rand_int_range(trace->random, 0, end);
}

/* Of any width, so that each length of varint is met. */
static uint64_t any_number(struct trace *trace) {
    uint64_t high = g_rand_int(trace->random);
    return (high << 32 | g_rand_int(trace->random)) >> below(trace, 64);
}

static struct stack next_stack(struct trace *trace) {
    size_t reach = below(trace, 50) ? 10 : EBS_MAX_DEPTH + 1;
    size_t pops = below(trace, reach), pushes = below(trace, reach);
    trace->depth -= MIN(pops, trace->depth);
    for (; pushes && trace->depth < EBS_MAX_DEPTH; pushes--)
        trace->frames[EBS_MAX_DEPTH - ++trace->depth] = trace->pool[below(trace, POOL)];
    return (struct stack){trace->frames + EBS_MAX_DEPTH - trace->depth, trace->depth};
}

static void add_record(struct trace *trace, struct encoder *encoder, struct fact *fact) {
    trace->time_us += below(trace, 20) ? below(trace, 2000) : any_number(trace);
    fact->time_us = trace->time_us;
    fact->type = below(trace, 3) ? EBS_TAG_SAMPLE : 1 + below(trace, 127);
    fact->field_hash = 0;
    bool has_stack = fact->type == EBS_TAG_SAMPLE || below(trace, 2);
    struct stack stack = has_stack ? next_stack(trace) : (struct stack){0};
    if (has_stack) fact->stack_hash = 0;
    for (size_t i = stack.depth; i-- > 0;)
        fact->stack_hash = mix(fact->stack_hash, stack.frames[i]);
    if (fact->type == EBS_TAG_SAMPLE) {
        encode_sample(encoder, fact->time_us, &stack);
    } else {
        uint64_t fields[MAX_FIELDS];
        struct record record = {fact->type, fact->time_us, fields, below(trace, MAX_FIELDS + 1)};
        for (size_t i = 0; i < MAX_FIELDS; i++) {
            fields[i] = i < record.count ? any_number(trace) : 0;
            fact->field_hash = mix(fact->field_hash, fields[i]);
        }
        encode_record(encoder, &record, has_stack ? &stack : NULL);
    }
    g_array_append_vals(trace->facts, fact, 1);
}

static void make_trace(struct trace *trace, unsigned seed) {
    *trace = (struct trace){.random = g_rand_new_with_seed(seed),
                            .bytes = g_malloc0(MAX_FILE_BYTES + 2 * EBS_MAX_BLOCK_LENGTH),
                            .size = sizeof(struct ebs_raw_header),
                            .facts = g_array_new(FALSE, FALSE, sizeof(struct fact))};
    struct ebs_raw_header header = {EBS_RAW_MAGIC, EBS_FORMAT_VERSION, sizeof header, 0};
    memcpy(trace->bytes, &header, sizeof header);
    for (size_t i = 1; i < POOL; i++) trace->pool[i] = any_number(trace);

    size_t longest = EBS_MAX_BLOCK_LENGTH - encoded_size_bound(EBS_MAX_DEPTH, MAX_FIELDS);
    for (size_t goal = 100 + below(trace, MAX_FILE_BYTES); trace->size < goal;) {
        static struct encoder encoder;
        struct ebs_block_header block = {.time_us = trace->time_us, .step_us = any_number(trace)};
        struct fact fact = {.block_offset = trace->size};
        encoder_open_block(&encoder, trace->bytes + trace->size, &block);
        size_t length = below(trace, longest) >> below(trace, 8);
        while (encoder.block->length <= length) add_record(trace, &encoder, &fact);
        trace->size += ebs_block_span(encoder.block->length);
        if (trace->size < goal || seed % 2) encoder_seal_block(&encoder);
    }
}

static void free_trace(struct trace *trace) {
    g_rand_free(trace->random);
    g_free(trace->bytes);
    g_array_unref(trace->facts);
}

static uint64_t same_address(void *data G_GNUC_UNUSED, uint64_t address) { return address; }

static void read_block(GArray *facts, const struct block *block) {
    struct frame_store frames;
    struct decoder decoder = decoder_start(block, &frames, same_address, NULL);
    for (struct raw_record record; decode_record(&decoder, &record);) {
        if (record.type == EBS_TAG_STACK) continue;
        struct fact fact = {block->offset, decoder.time_us, record.type, 0, 0};
        for (size_t i = 0; i < decoder.depth; i++)
            fact.stack_hash = mix(fact.stack_hash, frames.stack[i]);
        for (size_t i = 0; record.type != EBS_TAG_SAMPLE && i < MAX_FIELDS; i++)
            fact.field_hash = mix(fact.field_hash, record_field(&record));
        g_array_append_val(facts, fact);
    }
}

static GArray *read_back(const struct trace *trace, struct extent *whole) {
    int fd = memfd_create("trace", 0);
    assert_int_equal(write(fd, trace->bytes, trace->size), trace->size);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct raw_file file;
    assert_true(raw_file_probe(&file, path));

    GArray *facts = g_array_new(FALSE, FALSE, sizeof(struct fact));
    struct extent extents[MAX_FILE_BYTES / WINDOW_BYTES + 1];
    struct window window;
    window_init(&window);
    for (size_t i = 0; i < file.windows; i++) {
        window_read(&window, &file, fd, i);
        for (size_t k = 0; k < window.blocks->len; k++)
            read_block(facts, &g_array_index(window.blocks, struct block, k));
        extents[i] = window.extent;
    }
    window_clear(&window);
    close(fd);
    *whole = raw_file_assess(&file, extents);
    return facts;
}

static void assert_starts_with(const GArray *all, const GArray *first) {
    assert_in_range(first->len, 0, all->len);
    if (first->len) assert_memory_equal(all->data, first->data, first->len * sizeof(struct fact));
}

static uint64_t block_of(const struct trace *trace, size_t record) {
    return g_array_index(trace->facts, struct fact, record).block_offset;
}

static void all_comes_back(struct trace *trace) {
    struct extent whole;
    g_autoptr(GArray) facts = read_back(trace, &whole);
    assert_int_equal(facts->len, trace->facts->len);
    assert_starts_with(trace->facts, facts);
    assert_int_equal(whole.damaged_bytes, 0);
    assert_int_equal(whole.end, trace->size);
}

static void a_cut_file_gives_what_came_before(struct trace *trace) {
    uint64_t block = block_of(trace, below(trace, trace->facts->len));
    trace->size = block + below(trace, trace->size - block);
    struct extent whole;
    g_autoptr(GArray) facts = read_back(trace, &whole);
    assert_starts_with(trace->facts, facts);
    assert_int_equal(whole.damaged_bytes, 0);
    if (facts->len == trace->facts->len) return; /* only padding was cut */
    uint64_t first_lost = block_of(trace, facts->len);
    const struct ebs_block_header *header = (const void *)(trace->bytes + first_lost);
    assert_true(first_lost + sizeof *header + header->length > trace->size);
}

static void a_flipped_bit_costs_one_block(struct trace *trace) {
    uint64_t block = block_of(trace, below(trace, trace->facts->len));
    const struct ebs_block_header *header = (const void *)(trace->bytes + block);
    if (block == block_of(trace, trace->facts->len - 1)) return; /* it may be open */
    size_t reach = below(trace, 2) ? sizeof *header : ebs_block_span(header->length);
    size_t place = block + below(trace, reach);
    trace->bytes[place] ^= 1 << below(trace, 8);

    size_t first = 0, end = trace->facts->len;
    while (block_of(trace, first) < block) first++;
    while (block_of(trace, end - 1) > block) end--;
    g_array_remove_range(trace->facts, first, end - first);
    struct extent whole;
    g_autoptr(GArray) facts = read_back(trace, &whole);
    assert_int_equal(facts->len, trace->facts->len);
    assert_starts_with(trace->facts, facts);
    assert_int_equal(whole.first_damage, block);
}

struct property {
    void (*check)(struct trace *trace);
};

static void for_each_seed(void **state) {
    const struct property *property = *state;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        struct trace trace;
        make_trace(&trace, seed);
        fprintf(stderr, "seed %u\n", seed);
        property->check(&trace);
        free_trace(&trace);
    }
}

#define PROPERTY(check)                                                                            \
    {                                                                                              \
#check, for_each_seed, NULL, NULL, &(struct property) { check }                            \
    }

int main(void) {
    g_set_prgname("round_trip");
    const struct CMUnitTest tests[] = {
        PROPERTY(all_comes_back),
        PROPERTY(a_cut_file_gives_what_came_before),
        PROPERTY(a_flipped_bit_costs_one_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
