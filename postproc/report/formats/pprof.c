/* The message uses two wire types, which take less code here than a generated encoder's set-up. */
#include "postproc/probes/metrics.h"
#include "postproc/report/formats/formats.h"
#include "postproc/support/arrays.h"
#include "postproc/support/messages.h"
#include "postproc/tree/activity.h"
#include "postproc/tree/call_tree.h"

#include <libdeflate.h>

/* The fields of message Profile. Those of the others are set in order, from 1. */
enum {
    SAMPLE_TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING_TABLE,
    TIME_NANOS = 9,
    PERIOD_TYPE = 11,
    PERIOD,
};
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL, LOCATION_LINE = 4 };
enum { WIRE_VARINT = 0, WIRE_BYTES = 2, GZIP_LEVEL = 1 };

static void put_varint(GString *out, uint64_t value) {
    for (; value > 127; value >>= 7) g_string_append_c(out, (char)(value | 128));
    g_string_append_c(out, (char)value);
}

static void put_number(GString *out, unsigned field, uint64_t value) {
    put_varint(out, field << 3 | WIRE_VARINT);
    put_varint(out, value);
}

/* Empties `bytes`. */
static void put_bytes(GString *out, unsigned field, GString *bytes) {
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, bytes->len);
    g_string_append_len(out, bytes->str, bytes->len);
    g_string_truncate(bytes, 0);
}

static GString *put_numbers(GString *out, const uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (values[i]) put_number(out, i + 1, values[i]);
    return out;
}

#define PUT_NUMBERS(out, ...)                                                                      \
    put_numbers(out, (uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[]){__VA_ARGS__} / sizeof(uint64_t))

struct writer {
    const struct profile *profile;
    GString *out, *message, *part;
    struct string_table strings;
    struct trie functions; /* pprof's are in one file each */
};

static uint64_t string(struct writer *writer, const char *text) {
    g_autoptr(GString) safe = g_string_new(NULL);
    append_text(safe, text ? text : "", "");
    return string_table_add(&writer->strings, safe->str);
}

static void put_measures(struct writer *writer) {
    const struct run *run = writer->profile->run;
    const char *metric = run_metric(run);
    uint64_t count = string(writer, "count");
    uint64_t type = string(writer, strcmp(metric, "TIME") == 0       ? "wall"
                                   : strcmp(metric, "CPU_TIME") == 0 ? "cpu"
                                                                     : metric);
    uint64_t unit = run->counts_events ? count : string(writer, "nanoseconds");
    if (writer->profile->gpu_metric) type = string(writer, writer->profile->gpu_metric);
    put_bytes(writer->out, SAMPLE_TYPE,
              PUT_NUMBERS(writer->part, string(writer, "samples"), count));
    put_bytes(writer->out, SAMPLE_TYPE, PUT_NUMBERS(writer->part, type, unit));
    put_bytes(writer->out, PERIOD_TYPE, PUT_NUMBERS(writer->part, type, unit));
    put_number(writer->out, PERIOD, run_period(run));
    put_number(writer->out, TIME_NANOS, run->start_epoch_us * 1000);
}

/* Each says that it has functions, files, lines and inlines, so pprof seeks no binaries. */
static void put_mappings(struct writer *writer) {
    const struct run *run = writer->profile->run;
    const char *executable = def_value(run->def, "executable", "");
    for (int wanted = 1; wanted >= 0; wanted--) { /* the first is taken for the program */
        for (uint32_t i = MODULE_UNKNOWN + 1; i < run->modules.identities->len; i++) {
            const struct module_identity *module = modules_get(&run->modules, i);
            if ((strcmp(module->path, executable) == 0) != wanted) continue;
            uint64_t path = string(writer, module->path), id = string(writer, module->build_id);
            put_bytes(writer->out, MAPPING,
                      PUT_NUMBERS(writer->part, i, 0, make_site(1, 0), 0, path, id, 1, 1, 1, 1));
        }
    }
}

/* It gets no system name, which pprof would demangle in its own way. */
static uint64_t function_id(struct writer *writer, const struct frame *frame) {
    uint32_t known = writer->functions.count;
    uint32_t id = trie_child(&writer->functions, frame->function, (uintptr_t)frame->file);
    if (id < known) return id;
    const struct function *function = names_function(&writer->profile->names, frame->function);
    uint64_t name = string(writer, function->name), file = string(writer, frame->file);
    put_bytes(writer->out, FUNCTION, PUT_NUMBERS(writer->part, id, name, 0, file, function->line));
    return id;
}

/* A location's id is 1 more than the number of its first frame. Returns labels for a tree. */
static uint32_t *put_locations(struct writer *writer) {
    const struct names *names = &writer->profile->names;
    uint32_t *labels = NEW_ARRAY(uint32_t, names->frames->len);
    g_autofree uint32_t *counts = NEW_ARRAY(uint32_t, names->frames->len);
    for (uint32_t i = 1; i < writer->profile->stacks.count; i++)
        counts[names->span_of_stack[i].first] = names->span_of_stack[i].count;
    for (uint32_t i = 0; i < names->frames->len; i++) {
        const struct frame *frame = names_frame(names, i);
        const struct function *function = names_function(names, frame->function);
        labels[i] = counts[i] && function->mark != MARK_LIMITED ? i : NO_LABEL;
        if (labels[i] == NO_LABEL) continue;
        bool mapped = function->module > MODULE_UNKNOWN;
        PUT_NUMBERS(writer->message, i + 1, mapped * function->module, mapped * frame->address);
        for (const struct frame *inner = frame + counts[i]; inner-- > frame;) {
            uint64_t id = function_id(writer, inner);
            put_bytes(writer->message, LOCATION_LINE, PUT_NUMBERS(writer->part, id, inner->line));
        }
        put_bytes(writer->out, LOCATION, writer->message);
    }
    return labels;
}

static void put_samples(struct writer *writer, const struct call_tree *tree) {
    const struct profile *profile = writer->profile;
    g_autofree struct cost *costs = NEW_ARRAY(struct cost, tree->count);
    g_autofree uint8_t *of_stack = stack_activities(profile);
    g_autofree uint8_t *activities = NEW_ARRAY(uint8_t, tree->count);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        cost_add(&costs[tree->node_of_stack[i]], profile->costs[i]);
        if (profile->costs[i].weight) activities[tree->node_of_stack[i]] = of_stack[i];
    }
    uint64_t key = string(writer, "activity"), values[ACTIVITY_COUNT];
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) values[i] = string(writer, ACTIVITY_NAMES[i]);
    for (uint32_t i = 1; i < tree->count; i++) {
        if (!costs[i].weight) continue;
        for (uint32_t node = i; node; node = tree->nodes[node].parent)
            put_varint(writer->part, tree->nodes[node].label + 1);
        put_bytes(writer->message, SAMPLE_LOCATIONS, writer->part);
        put_number(writer->message, SAMPLE_VALUES, costs[i].count);
        put_number(writer->message, SAMPLE_VALUES, costs[i].weight);
        put_bytes(writer->message, SAMPLE_LABEL,
                  PUT_NUMBERS(writer->part, key, values[activities[i]]));
        put_bytes(writer->out, SAMPLE, writer->message);
    }
}

static void write_gzipped(FILE *out, const GString *bytes) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
    if (!compressor) fail("out of memory");
    size_t room = libdeflate_gzip_compress_bound(compressor, bytes->len);
    g_autofree char *packed = NEW_ARRAY(char, room);
    fwrite(packed, 1, libdeflate_gzip_compress(compressor, bytes->str, bytes->len, packed, room),
           out);
    libdeflate_free_compressor(compressor);
}

void write_pprof(FILE *out, const struct profile *profile) {
    g_autoptr(GString) bytes = g_string_new(NULL), message = g_string_new(NULL),
                       part = g_string_new(NULL);
    struct writer writer = {.profile = profile, .out = bytes, .message = message, .part = part};
    string_table_init(&writer.strings);
    trie_init(&writer.functions);
    string(&writer, "");
    put_measures(&writer);
    put_mappings(&writer);
    g_autofree uint32_t *labels = put_locations(&writer);
    struct call_tree tree;
    call_tree_by_label(&tree, profile, labels, profile->names.frames->len);
    put_samples(&writer, &tree);
    for (size_t i = 0; i < writer.strings.strings->len; i++)
        put_bytes(bytes, STRING_TABLE, g_string_assign(part, writer.strings.strings->pdata[i]));
    write_gzipped(out, bytes);
    call_tree_clear(&tree);
    trie_clear(&writer.functions);
    string_table_clear(&writer.strings);
}
