#include "postproc/command.h"
#include "postproc/gpu/gpu_profile.h"
#include "postproc/openacc/acc_profile.h"
#include "postproc/support/messages.h"
#include "postproc/symbols/pack.h"
#include "postproc/symbols/sources.h"
#include "postproc/tree/profile.h"

#include <stdio.h>

struct packing {
    const struct run *run;
    bool with_sources;
    GHashTable *tried;           /* the source files of this run */
    GHashTable *found, *missing; /* those of all runs */
    unsigned unnamed_modules;
};

static void pack_source(struct packing *packing, uint32_t module, const char *name) {
    if (!packing->with_sources || !name || g_hash_table_contains(packing->tried, name)) return;
    void *key = (void *)g_intern_string(name);
    g_hash_table_add(packing->tried, key);
    uint64_t start_us = packing->run->start_epoch_us;
    struct source_file file =
        source_locate(modules_get(&packing->run->modules, module), name, start_us);
    /* The run's host may have a clock that is ahead of ours. */
    if (!file.packed_us) file.packed_us = MAX((uint64_t)g_get_real_time(), start_us);
    g_hash_table_add(
        file.path && packed_source_add(name, &file) ? packing->found : packing->missing, key);
    g_free(file.path);
}

static void pack_sources_of(struct packing *packing, const struct names *names) {
    packing->unnamed_modules += names->unreadable_modules;
    for (size_t i = 0; i < names->frames->len; i++) {
        const struct frame *frame = names_frame(names, i);
        pack_source(packing, names_function(names, frame->function)->module, frame->file);
    }
}

/* Reading each kind of profile resolves its names, and so packs them. */
static void pack_run(struct packing *packing, const struct run *run) {
    packing->run = run;
    packs_record_into(run_directory(run));
    g_hash_table_remove_all(packing->tried);
    struct profile *profile = profile_read(run, PROFILE_TOTALS);
    pack_sources_of(packing, &profile->names);
    struct gpu_profile *gpu = gpu_profile_read(profile, false);
    if (gpu) pack_sources_of(packing, &gpu->names);
    for (uint32_t i = 0; gpu && i < gpu->places.rows->len; i++)
        pack_source(packing, MODULE_UNKNOWN, gpu_place(gpu, i)->file);
    gpu_profile_free(gpu);
    struct acc_profile *acc = acc_profile_read(profile, false);
    if (acc) pack_sources_of(packing, &acc->names);
    acc_profile_free(acc);
    profile_free(profile);
}

/* They may be the only copies of older builds' sources, so it is for the user to remove them. */
static void refuse_packed_sources(const char *directory) {
    g_autofree char *folder = g_build_filename(directory, PACKED_SOURCES, NULL);
    if (g_file_test(folder, G_FILE_TEST_EXISTS))
        fail("source files were packed earlier; to leave them out, remove %s", folder);
}

int main(int argc, char **argv) {
    gboolean no_sources = FALSE;
    const GOptionEntry options[] = {
        {"no-sources", 0, 0, G_OPTION_ARG_NONE, &no_sources, "Leave the source files out", NULL},
        {0}};
    struct traces traces = {.needs_one_task = true};
    traces_parse(&traces, argc, argv,
                 "Packs the names and source files that the traces in DIR refer to into DIR,\n"
                 "so that they can be read on a machine without the binaries.",
                 options);
    traces_find(&traces);
    for (char **directory = traces.directories; no_sources && *directory; directory++)
        refuse_packed_sources(*directory);

    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) all_found = g_hash_table_new(NULL, NULL),
                          all_missing = g_hash_table_new(NULL, NULL);
    struct packing packing = {
        .with_sources = !no_sources, .tried = tried, .found = all_found, .missing = all_missing};
    size_t run_count = traces.run_id ? 1 : traces.runs->len;
    for (size_t i = 0; i < run_count; i++) {
        struct run *run =
            traces.run_id ? runs_choose(traces.runs, traces.run_id) : traces.runs->pdata[i];
        run_load(run);
        pack_run(&packing, run);
        if (packs_error()) fail("%s", packs_error());
    }
    unsigned found = g_hash_table_size(all_found), missing = g_hash_table_size(all_missing);
    printf("Packed the names of %zu run%s and %u source file%s into %s/" PACK_FOLDER "\n",
           run_count, plural(run_count), found, plural(found),
           traces.directories[1] ? "each run's DIR" : traces.directories[0]);
    if (missing)
        printf(
            "%u more, such as those of system libraries, could not be found; see EBS_SOURCE_PATH\n",
            missing);
    traces_close(&traces);
    if (packing.unnamed_modules)
        fail("the pack lacks the names of the files above; pack again where they are, or with "
             "EBS_BINARY_PATH");
    return command_finish();
}
