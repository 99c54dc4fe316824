#include "tests/fuzz/trace_files.h"

#include "postproc/gpu/gpu_report.h"
#include "postproc/openacc/acc_profile.h"
#include "postproc/report/formats/formats.h"
#include "postproc/report/request.h"
#include "postproc/support/parallel.h"
#include "postproc/tree/timeline.h"
#include "postproc/write/dump.h"
#include "postproc/write/listings.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char DEF[] =
    "ebs-def 1\nrun r\nunit us\nclock 1 1\nopenacc 1\n"
    "timer 0 G outer\ntimer 1 G inner\nevent 0 size\nmetric 1 events faults\n";
static const char MAP[] = "ebs-map 1\nmodule 0 0 40 1000 0 - 0 0 [anon]\nunload 2 40\n";
static const struct {
    struct ebs_raw_header file;
    struct ebs_block_header block;
    uint8_t records[8];
} RAW = {{EBS_RAW_MAGIC, EBS_FORMAT_VERSION, sizeof RAW.file, 0},
         {.magic = EBS_BLOCK_MAGIC, .length = 4, .sample_weight = 1000},
         {EBS_TAG_SAMPLE | 1, EBS_SLOT_MISS, 0x7e, 0}};

static char *directory, *gpu_path;
static FILE *nowhere;

static const char *path_of(const char *kind) {
    g_autofree char *path = g_strdup_printf("%s/" EBS_FILE_PREFIX "%s.1.0.0.0", directory, kind);
    return g_intern_string(path);
}

static void write_file(const char *kind, const void *data, size_t size) {
    unlink(path_of(kind)); /* some file systems sync a file that is truncated and rewritten */
    FILE *file = fopen(path_of(kind), "w");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) abort();
}

static void remove_directory(void) {
    unlink(path_of("raw"));
    unlink(path_of("def"));
    unlink(path_of("map"));
    unlink(gpu_path);
    rmdir(directory);
}

const char *replace_trace_file(const char *kind, const void *data, size_t size) {
    if (!directory) {
        g_set_prgname("fuzz");
        set_worker_count(1);
        nowhere = fopen("/dev/null", "w");
        directory = g_dir_make_tmp("ebs-fuzz-XXXXXX", NULL);
        atexit(remove_directory);
        write_file("raw", &RAW, sizeof RAW);
        /* The raw file is also read as the GPU's. */
        gpu_path = g_strdup_printf("%s/" EBS_FILE_PREFIX "raw.1.0.0.%d", directory, EBS_GPU_THREAD);
        if (symlink(path_of("raw"), gpu_path) != 0) abort();
        write_file("def", DEF, strlen(DEF));
        write_file("map", MAP, strlen(MAP));
    }
    write_file(kind, data, size);
    write_dump(nowhere, path_of(kind));
    return path_of(kind);
}

/* What the OTF2 writer relies on. */
static void check_moments(const struct moment *moments, size_t count, void *data) {
    struct moment *previous = data;
    for (size_t i = 0; i < count; *previous = moments[i++]) {
        assert(moments[i].epoch_us >= previous->epoch_us);
        assert((moments[i].kind == MOMENT_OPEN) == (previous->kind == MOMENT_CLOSE));
    }
}

static void check_edge(enum acc_edge edge G_GNUC_UNUSED, const struct acc_span *span G_GNUC_UNUSED,
                       uint64_t time_ns, void *previous_ns) {
    assert(time_ns >= *(uint64_t *)previous_ns);
    *(uint64_t *)previous_ns = time_ns;
}

void read_trace_files(void) {
    g_autoptr(GPtrArray) processes = processes_find((char *[]){directory, NULL});
    g_autoptr(GPtrArray) runs = runs_group(processes);
    write_runs(nowhere, runs);
    struct run *run = runs_choose(runs, NULL);
    run_load(run);
    struct profile *profile = profile_read(run, PROFILE_BY_THREAD);
    write_folded(nowhere, profile);
    struct moment last = {.kind = MOMENT_CLOSE};
    timeline_replay(profile, profile->threads, 500, check_moments, &last);
    assert(last.kind == MOMENT_CLOSE);
    struct gpu_profile *gpu = gpu_profile_read(profile, false);
    write_overview(nowhere, profile, gpu);
    gpu_profile_free(gpu);
    struct acc_profile *acc = acc_profile_read(profile, true);
    if (acc && acc->threads->len)
        acc_replay(acc, (struct acc_thread *)acc->threads->data, check_edge, &(uint64_t){0});
    acc_profile_free(acc);
    profile_free(profile);
}
