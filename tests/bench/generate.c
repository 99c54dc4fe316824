/* generate OUT MAP EXECUTABLE RANKS THREADS SAMPLES < DUMP
 *
 * Writes a large run through the runtime's own trace writer. Each thread gets SAMPLES samples, in
 * stretches taken at random from a real one: DUMP is ebs_dump's text of its raw file, and MAP its
 * map file. Each rank has load addresses of its own, and 64 share a host. */
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/system/system.h"
#include "runtime/trace/process_files.h"
#include "runtime/trace/raw_file.h"

enum { MEAN_STRETCH = 500, RANKS_PER_HOST = 64, SHIFT_PER_RANK = 0x203000, SAMPLE = 0 };

struct seed_record {
    unsigned type; /* SAMPLE, or an enum ebs_record_type */
    uint64_t after_us, fields[EBS_CLOCKS_FIELDS];
    size_t field_count, depth;
    uint64_t *frames; /* innermost first */
};

static GArray *seed;
static struct ebs_block_header seed_block;

static bool take_record(struct seed_record *record, char **words) {
    static const char *const NAMES[] = {[SAMPLE] = "sample",
                                        [EBS_RECORD_CLOCKS] = "clocks",
                                        [EBS_RECORD_TICK] = "tick",
                                        [EBS_RECORD_BLOCKED] = "blocked"};
    while (record->type < G_N_ELEMENTS(NAMES) && g_strcmp0(NAMES[record->type], *words) != 0)
        record->type++;
    if (record->type == G_N_ELEMENTS(NAMES)) return false;
    for (words++; *words && strchr(*words, '='); words++)
        if (record->field_count < EBS_CLOCKS_FIELDS)
            record->fields[record->field_count++] = strtoull(strchr(*words, '=') + 1, NULL, 10);
    record->depth = g_strv_length(words);
    record->frames = g_new(uint64_t, record->depth);
    for (size_t i = 0; i < record->depth; i++)
        record->frames[record->depth - 1 - i] =
            *words[i] == '[' ? EBS_FRAME_CUT : strtoull(words[i], NULL, 16);
    return true;
}

/* Returns the number of samples. */
static size_t read_seed(void) {
    seed = g_array_new(FALSE, FALSE, sizeof(struct seed_record));
    g_autofree char *line = NULL;
    size_t capacity = 0, samples = 0;
    for (uint64_t previous_us = 0; getline(&line, &capacity, stdin) > 0;) {
        if (g_str_has_prefix(line, "block ")) {
            seed_block.module_epoch = strtoul(strstr(line, "epoch=") + strlen("epoch="), NULL, 10);
            seed_block.sample_weight =
                strtoull(strstr(line, "weight=") + strlen("weight="), NULL, 10);
            seed_block.step_us = strtoull(strstr(line, "step=") + strlen("step="), NULL, 10);
        }
        g_auto(GStrv) words = g_strsplit(g_strchomp(line), " ", -1);
        uint64_t time_us = strtoull(line, NULL, 10);
        struct seed_record record = {.after_us = previous_us ? time_us - previous_us : 0};
        if (!time_us || !words[1] || !take_record(&record, words + 1)) continue;
        previous_us = time_us;
        samples += record.type == SAMPLE;
        g_array_append_val(seed, record);
    }
    return samples;
}

/* Modules stay loaded, so that any stack may follow any other. */
static void write_map(const char *map, uint64_t shift) {
    g_auto(GStrv) lines = g_strsplit(map, "\n", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 7);
        if (g_strv_length(words) < 7 || strcmp(words[0], "module") != 0) continue;
        g_string_append(text, "module 0 0");
        for (int i = 3; i < 6; i++)
            g_string_append_printf(text, " %" PRIx64,
                                   (uint64_t)strtoull(words[i], NULL, 16) + shift);
        g_string_append_printf(text, " %s\n", words[6]);
    }
    process_files_append("map", &(struct text){.bytes = text->str, .length = text->len});
}

static bool add(struct raw_file *file, const struct seed_record *record, uint64_t time_us,
                uint64_t shift) {
    uint64_t frames[EBS_MAX_DEPTH];
    for (size_t i = 0; i < record->depth; i++)
        frames[i] = record->frames[i] + (record->frames[i] == EBS_FRAME_CUT ? 0 : shift);
    struct stack stack = {frames, record->depth};
    if (record->type == SAMPLE) return raw_file_add_sample(file, time_us, &stack);
    return raw_file_add_record(
        file, &(struct record){record->type, time_us, record->fields, record->field_count},
        record->type == EBS_RECORD_CLOCKS ? NULL : &stack);
}

static bool write_thread(unsigned number, uint64_t samples, uint64_t shift) {
    static struct raw_file file;
    file = (struct raw_file){.header = seed_block};
    /* Buffers would be filled far faster than their thread writes them. */
    if (!raw_file_create(&file, number) || !file.mapped) return false;
    uint64_t time_us = g_get_monotonic_time();
    bool written =
        raw_file_add_record(&file, RECORD(EBS_RECORD_THREAD_BEGIN, time_us, number), NULL);
    for (size_t next = 0, left = 0; written && samples; left--) {
        if (!left) {
            next = g_random_int_range(0, (int)seed->len);
            left = g_random_int_range(1, 2 * MEAN_STRETCH);
        }
        const struct seed_record *record =
            &g_array_index(seed, struct seed_record, next++ % seed->len);
        written = add(&file, record, time_us += record->after_us, shift);
        samples -= record->type == SAMPLE;
    }
    raw_file_add_record(&file, RECORD(EBS_RECORD_THREAD_END, time_us, EBS_END_EXIT), NULL);
    raw_file_finish(&file);
    return written;
}

static int give_up(const char *why) {
    fprintf(stderr, "generate: %s\n", why);
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    static struct launch launch = {.run = "generated", .has_rank = true};
    static struct settings settings = {.source_name = "itimer", .period = 1000};
    g_autofree char *map = NULL;
    if (argc != 7 || !g_file_get_contents(argv[2], &map, NULL, NULL))
        return give_up("usage: generate OUT MAP EXECUTABLE RANKS THREADS SAMPLES < DUMP");
    if (!read_seed()) return give_up("the dump holds no sample");
    system_page_size = sysconf(_SC_PAGESIZE);
    g_random_set_seed(1);
    g_strlcpy(launch.directory, argv[1], sizeof launch.directory);
    launch.leader_pid = getpid();
    launch.ranks = strtoull(argv[4], NULL, 10);
    for (; launch.rank < launch.ranks; launch.rank++) {
        launch.leader = launch.rank;
        if (!process_files_create(&launch, &settings, argv[3])) return EXIT_FAILURE;
        TEXT_BUFFER(def, 2 * PATH_MAX);
        text_add(&def, "host node%lu\nexecutable %s\n", launch.rank / RANKS_PER_HOST, argv[3]);
        process_files_append("def", &def);
        uint64_t shift = launch.rank * SHIFT_PER_RANK;
        write_map(map, shift);
        for (unsigned thread = 0; thread < strtoul(argv[5], NULL, 10); thread++)
            if (!write_thread(thread, strtoull(argv[6], NULL, 10), shift))
                return give_up("OUT must be on a local disk with room");
    }
    return EXIT_SUCCESS;
}
