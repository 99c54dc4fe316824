#include "postproc/command.h"
#include "postproc/gpu/gpu_profile.h"
#include "postproc/openacc/acc_profile.h"
#include "postproc/support/messages.h"
#include "postproc/symbols/pack.h"
#include "postproc/symbols/sources.h"
#include "postproc/tree/profile.h"

#include <stdio.h>

/* `packed` maps each file that has been tried to whether it was found. NULL packs none. */
static void pack_source(GHashTable *packed, const struct run *run, uint32_t module,
                        const char *file) {
    if (!packed || !file || g_hash_table_contains(packed, file)) return;
    g_autofree char *path = source_locate(modules_get(&run->modules, module), file);
    g_hash_table_insert(packed, g_strdup(file),
                        GINT_TO_POINTER(path && packed_source_add(file, path)));
}

static void pack_sources_of(GHashTable *packed, const struct run *run, const struct names *names) {
    for (size_t i = 0; i < names->frames->len; i++) {
        const struct frame *frame = names_frame(names, i);
        pack_source(packed, run, names_function(names, frame->function)->module, frame->file);
    }
}

/* Reading each kind of profile resolves its names, and so packs them. */
static void pack_run(GHashTable *packed, const struct run *run) {
    struct profile *profile = profile_read(run, PROFILE_TOTALS);
    pack_sources_of(packed, run, &profile->names);
    struct gpu_profile *gpu = gpu_profile_read(profile, false);
    if (gpu) pack_sources_of(packed, run, &gpu->names);
    for (uint32_t i = 0; gpu && i < gpu->places.rows->len; i++)
        pack_source(packed, run, MODULE_UNKNOWN, gpu_place(gpu, i)->file);
    gpu_profile_free(gpu);
    struct acc_profile *acc = acc_profile_read(profile, false);
    if (acc) pack_sources_of(packed, run, &acc->names);
    acc_profile_free(acc);
    profile_free(profile);
}

static gboolean was_missing(void *name G_GNUC_UNUSED, void *found, void *data G_GNUC_UNUSED) {
    return !found;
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
    packs_record_into(traces.directories[0]);
    traces_find(&traces);

    g_autoptr(GHashTable) sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t run_count = traces.run_id ? 1 : traces.runs->len;
    for (size_t i = 0; i < run_count; i++) {
        struct run *run =
            traces.run_id ? runs_choose(traces.runs, traces.run_id) : traces.runs->pdata[i];
        run_load(run);
        pack_run(no_sources ? NULL : sources, run);
        if (packs_error()) fail("%s", packs_error());
    }
    unsigned missing = g_hash_table_foreach_remove(sources, was_missing, NULL);
    unsigned found = g_hash_table_size(sources);
    printf("Packed the names of %zu run%s and %u source file%s into %s/" PACK_FOLDER "\n",
           run_count, plural(run_count), found, plural(found), traces.directories[0]);
    if (missing)
        printf(
            "%u more, such as those of system libraries, could not be found; see EBS_SOURCE_PATH\n",
            missing);
    traces_close(&traces);
    return command_finish();
}
