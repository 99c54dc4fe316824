#include "postproc/openacc/acc_reader.h"

#include "postproc/probes/probe_reader.h"
#include "postproc/read/map_file.h"
#include "postproc/read/text_file.h"
#include "postproc/tree/selection.h"

#include <string.h>

/* A record with more bytes or nanoseconds is damage. */
static const uint64_t MAX_AMOUNT = (uint64_t)1 << 50;

struct reader {
    struct acc_profile *acc;
    const struct process *process;
    struct table names; /* of const char *, by number */
    struct trie ranges; /* of the host, that were transferred */
    struct probe_reader records;

    /* The latest stack, most of which the next one shares. */
    uint32_t epoch;
    size_t depth;
    uint64_t addresses[EBS_MAX_DEPTH];
    uint32_t nodes[EBS_MAX_DEPTH];
};

static bool take_name(const char *key, char *value, void *data) {
    struct reader *reader = data;
    uint64_t number;
    if (strcmp(key, "openacc-name") != 0) return true;
    if (!take_number(&value, 10, UINT32_MAX, &number)) return false;
    const char *name = g_string_chunk_insert_const(reader->acc->strings, value);
    if (number) table_add(&reader->names, 0, number, &name);
    return true;
}

static const char *name_of(const struct reader *reader, uint64_t number) {
    uint32_t node = trie_find(&reader->names.keys, 0, number);
    return node ? g_array_index(reader->names.rows, const char *, node - 1) : NULL;
}

static uint32_t current_stack(struct reader *reader) {
    const struct probe_reader *records = &reader->records;
    uint32_t epoch = g_array_index(records->window.blocks, struct block, records->next_block - 1)
                         .header->module_epoch;
    size_t i = 0, shared = epoch == reader->epoch ? MIN(reader->depth, records->decoder.depth) : 0;
    while (i < shared && reader->addresses[i] == records->frames.stack[i]) i++;
    reader->epoch = epoch;
    for (reader->depth = records->decoder.depth; i < reader->depth; i++) {
        uint64_t address = reader->addresses[i] = records->frames.stack[i];
        reader->nodes[i] = trie_child(&reader->acc->sites, i ? reader->nodes[i - 1] : TRIE_ROOT,
                                      map_site(reader->process->map, address, epoch));
    }
    return i ? reader->nodes[i - 1] : TRIE_ROOT;
}

static uint32_t variable_site(const struct reader *reader, const uint64_t *fields) {
    const struct mapping *owner =
        fields[EBS_ACC_OWNER] && !fields[EBS_ACC_NAME]
            ? map_find(reader->process->map, fields[EBS_ACC_OWNER], reader->epoch)
            : NULL;
    if (!owner || owner->is_generated || owner->module <= MODULE_UNKNOWN) return TRIE_ROOT;
    return trie_child(
        &reader->acc->sites, TRIE_ROOT,
        make_site(owner->module, (fields[EBS_ACC_HOST] - owner->bias) | VARIABLE_ADDRESS));
}

static uint32_t operation_of(struct reader *reader, const uint64_t *fields) {
    struct acc_operation first = {.kind = fields[EBS_ACC_KIND],
                                  .flags = (uint8_t)fields[EBS_ACC_FLAGS],
                                  .stack = current_stack(reader),
                                  .name = name_of(reader, fields[EBS_ACC_NAME]),
                                  .function = name_of(reader, fields[EBS_ACC_FUNCTION]),
                                  .file = name_of(reader, fields[EBS_ACC_FILE]),
                                  .line = fields[EBS_ACC_LINE]};
    first.variable_site = variable_site(reader, fields);
    const uint64_t parts[] = {(uint64_t)first.line << 32 | first.flags << 8 | first.kind,
                              first.variable_site, (uintptr_t)first.name, (uintptr_t)first.function,
                              (uintptr_t)first.file};
    uint32_t detail = TRIE_ROOT;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        detail = trie_child(&reader->acc->details, detail, parts[i]);
    return table_add(&reader->acc->operations, first.stack, detail, &first);
}

static bool is_repeat(struct reader *reader, const uint64_t *fields) {
    if (!ebs_acc_is_transfer(fields[EBS_ACC_KIND]) || !fields[EBS_ACC_HOST]) return false;
    uint32_t known = reader->ranges.count;
    uint32_t start = trie_child(&reader->ranges, TRIE_ROOT, fields[EBS_ACC_HOST]);
    uint64_t extent = fields[EBS_ACC_BYTES] << 8 | fields[EBS_ACC_KIND];
    return trie_child(&reader->ranges, start, extent) < known;
}

/* Returns false for one that is damaged, or of a later release. */
static bool take_fields(struct raw_record *record, uint64_t time_us, uint64_t *fields) {
    for (size_t i = 0; i < EBS_ACC_FIELDS; i++) fields[i] = record_field(record);
    return !record->fields.failed && fields[EBS_ACC_KIND] && fields[EBS_ACC_KIND] < EBS_ACC_KINDS &&
           fields[EBS_ACC_END_NS] < 1000 && fields[EBS_ACC_BYTES] <= MAX_AMOUNT &&
           time_us <= MAX_AMOUNT && fields[EBS_ACC_DURATION_NS] <= time_us * 1000;
}

static void read_thread(struct reader *reader, const struct thread *thread, bool keeps_times) {
    struct acc_profile *acc = reader->acc;
    struct acc_thread found = {thread, NULL};
    struct raw_record record;
    probe_reader_open(&reader->records, acc->cpu, thread);
    while (probe_reader_next(&reader->records, &record)) {
        uint64_t fields[EBS_ACC_FIELDS], time_us = reader->records.decoder.time_us;
        if (record.type != EBS_RECORD_OPENACC || !take_fields(&record, time_us, fields)) continue;
        struct work work = {1, fields[EBS_ACC_DURATION_NS], fields[EBS_ACC_BYTES]};
        uint64_t end_ns = time_us * 1000 + fields[EBS_ACC_END_NS];
        bool is_repeated = is_repeat(reader, fields);
        if (!time_is_selected(acc->cpu, thread->process, (end_ns - work.ns) / 1000)) continue;

        struct acc_span span = {end_ns - work.ns, end_ns, work.bytes, operation_of(reader, fields)};
        struct acc_operation *operation =
            table_row(&acc->operations, span.operation, sizeof *operation);
        work_add(&operation->work, work);
        if (is_repeated) work_add(&operation->repeated, work);
        if (!found.spans) found.spans = g_array_new(FALSE, FALSE, sizeof span);
        if (keeps_times) g_array_append_val(found.spans, span);
    }
    probe_reader_close(&reader->records);
    if (found.spans) g_array_append_val(acc->threads, found);
}

void acc_read_process(struct acc_profile *acc, const struct thread *first, size_t count,
                      bool keeps_times) {
    g_autofree struct reader *reader = g_new0(struct reader, 1);
    reader->acc = acc;
    reader->process = first->process;
    table_init(&reader->names, sizeof(const char *));
    trie_init(&reader->ranges);
    g_autofree char *def = process_shared_path(first->process, "def");
    text_file_read(def, EBS_DEF_MAGIC, take_name, reader);
    for (size_t i = 0; i < count; i++) read_thread(reader, first + i, keeps_times);
    table_clear(&reader->names);
    trie_clear(&reader->ranges);
}
