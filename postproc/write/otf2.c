#include "postproc/write/otf2.h"

#include "config.h"
#include "postproc/gpu/gpu_otf2.h"
#include "postproc/gpu/gpu_report.h"
#include "postproc/openacc/acc_otf2.h"
#include "postproc/openacc/acc_profile.h"
#include "postproc/probes/otf2_metrics.h"
#include "postproc/support/messages.h"
#include "postproc/team/shares.h"
#include "postproc/team/team.h"
#include "postproc/tree/timeline.h"
#include "postproc/write/otf2_definitions.h"
#include "postproc/write/otf2_size.h"

#include <otf2/OTF2_Pthread_Locks.h>

/* The root is entered explicitly: it is the one new frame, and a distance is one more. */
enum { ROOT_CONTEXT = 0, ROOT_DISTANCE = 2 };

struct archive {
    OTF2_Archive *handle;
    struct otf2_layout layout;
};

struct location {
    OTF2_EvtWriter *writer;
    const struct otf2_layout *layout;
    struct location_summary *summary;
    bool started;
    uint32_t node;  /* entered so far */
    uint32_t *path; /* room for the deepest one */
    size_t entered; /* the calling contexts in `path`: the root, and timers */
    struct otf2_metrics metrics;
};

static void leave_context(struct location *out, uint64_t time) {
    OTF2_EvtWriter_CallingContextLeave(out->writer, NULL, time, out->path[--out->entered]);
}

/* Nothing says that a frame lived on from the previous sample, so all that are not timers count as
 * newly entered. */
static void write_sample(struct location *out, const struct moment *moment) {
    const struct call_tree *tree = &out->layout->tree;
    uint64_t time = moment->epoch_us;
    uint32_t node = tree->node_of_stack[moment->stack];
    uint32_t inner = out->entered ? out->path[out->entered - 1] : ROOT_CONTEXT;
    bool is_inside = inner == ROOT_CONTEXT || call_tree_common_caller(tree, inner, node) == inner;
    uint32_t distance = tree->nodes[node].depth - tree->nodes[inner].depth + 1;
    if (moment->kind == MOMENT_STACK && is_inside) {
        OTF2_EvtWriter_CallingContextSample(out->writer, NULL, time, node, distance,
                                            INTERRUPT_GENERATOR);
    } else if (moment->kind == MOMENT_OPEN ||
               (moment->kind == MOMENT_ENTER && is_inside && node != inner)) {
        OTF2_EvtWriter_CallingContextEnter(out->writer, NULL, time, node,
                                           out->entered ? distance : ROOT_DISTANCE);
        out->path[out->entered++] = node;
    } else if (moment->kind == MOMENT_LEAVE && node != ROOT_CONTEXT) {
        while (call_tree_common_caller(tree, out->path[out->entered - 1], node) == node)
            leave_context(out, time);
    } else if (moment->kind == MOMENT_CLOSE) {
        while (out->entered) leave_context(out, time);
    }
}

static void write_enters_and_leaves(struct location *out, const struct moment *moment) {
    const struct call_tree *tree = &out->layout->tree;
    uint64_t time = moment->epoch_us;
    uint32_t target = moment_node(moment, tree);
    uint32_t common = call_tree_common_caller(tree, out->node, target);
    for (uint32_t node = out->node; node != common; node = tree->nodes[node].parent)
        OTF2_EvtWriter_Leave(out->writer, NULL, time, tree->nodes[node].label);
    size_t count = 0;
    for (uint32_t node = target; node != common; node = tree->nodes[node].parent)
        out->path[count++] = tree->nodes[node].label;
    while (count > 0) OTF2_EvtWriter_Enter(out->writer, NULL, time, out->path[--count]);
    out->node = target;

    OTF2_RegionRef root = out->layout->root_region;
    if (moment->kind == MOMENT_OPEN) OTF2_EvtWriter_Enter(out->writer, NULL, time, root);
    if (moment->kind == MOMENT_CLOSE) OTF2_EvtWriter_Leave(out->writer, NULL, time, root);
}

static void take_moments(const struct moment *moments, size_t count, void *data) {
    struct location *out = data;
    if (!count) return;
    if (!out->started) out->summary->first_us = moments[0].epoch_us;
    out->started = true;
    out->summary->last_us = moments[count - 1].epoch_us;
    for (size_t i = 0; i < count; i++) {
        otf2_metrics_catch_up(&out->metrics, out->writer, moments[i].epoch_us);
        if (out->layout->style == OTF2_CALLING_CONTEXTS)
            write_sample(out, &moments[i]);
        else
            write_enters_and_leaves(out, &moments[i]);
    }
}

static void write_location(size_t index, unsigned worker G_GNUC_UNUSED, void *data) {
    struct archive *archive = data;
    const struct profile *profile = archive->layout.profile;
    struct location out = {.writer = OTF2_Archive_GetEvtWriter(archive->handle, index),
                           .layout = &archive->layout,
                           .summary = &archive->layout.locations[index],
                           .path = g_new(uint32_t, EBS_MAX_DEPTH * MAX_INLINE_DEPTH + 1)};
    /* A sample is an instant, but a change of stack is likeliest halfway between two. */
    bool halfway = archive->layout.style == OTF2_ENTER_LEAVE && !profile->run->counts_events;
    uint64_t lead_us = halfway ? profile_units(profile, run_period(profile->run)) / 2 : 0;
    otf2_metrics_open(&out.metrics, profile, &profile->threads[index]);
    timeline_replay(profile, &profile->threads[index], lead_us, take_moments, &out);
    otf2_metrics_close(&out.metrics);
    g_free(out.path);
    OTF2_EvtWriter_GetNumberOfEvents(out.writer, &out.summary->events);
    OTF2_Archive_CloseEvtWriter(archive->handle, out.writer);
    /* Readers expect a file of local definitions, though there are none. */
    OTF2_Archive_CloseDefWriter(archive->handle, OTF2_Archive_GetDefWriter(archive->handle, index));
}

/* libotf2 reports every error here, so no call's result needs a check of its own. */
G_GNUC_PRINTF(6, 0)
static OTF2_ErrorCode on_error(void *data G_GNUC_UNUSED, const char *file G_GNUC_UNUSED,
                               uint64_t line G_GNUC_UNUSED, const char *function G_GNUC_UNUSED,
                               OTF2_ErrorCode code, const char *format, va_list arguments) {
    if (code == OTF2_WARNING || code == OTF2_DEPRECATED) return code;
    fail("cannot write the OTF2 archive: %s (%s)", OTF2_Error_GetDescription(code),
         g_strdup_vprintf(format, arguments));
}

static OTF2_FlushType always_flush(void *data G_GNUC_UNUSED, OTF2_FileType type G_GNUC_UNUSED,
                                   OTF2_LocationRef location G_GNUC_UNUSED,
                                   void *caller G_GNUC_UNUSED, bool final G_GNUC_UNUSED) {
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes a writer flush the first, where it would else gather 128 MiB. */
static void *allocate_chunk(void *data G_GNUC_UNUSED, OTF2_FileType type G_GNUC_UNUSED,
                            OTF2_LocationRef location G_GNUC_UNUSED, void **chunk, uint64_t size) {
    if (*chunk) return NULL;
    return *chunk = g_malloc(size);
}

static void free_chunk(void *data G_GNUC_UNUSED, OTF2_FileType type G_GNUC_UNUSED,
                       OTF2_LocationRef location G_GNUC_UNUSED, void **chunk,
                       bool final G_GNUC_UNUSED) {
    g_clear_pointer(chunk, g_free);
}

void write_otf2(const struct results *results, const struct profile *profile,
                const struct place_rules *rules, enum otf2_style style) {
    static const OTF2_FlushCallbacks FLUSHING = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks MEMORY = {allocate_chunk, free_chunk};
    struct archive archive;
    otf2_layout_init(&archive.layout, profile, rules, style);
    if (team_leads()) {
        team_step_aside();
        archive.layout.gpu = gpu_profile_read(profile, true);
        say_gpu_losses(archive.layout.gpu);
        archive.layout.acc = acc_profile_read(profile, true);
        team_step_back();
    }
    otf2_need_room(results, &archive.layout);
    OTF2_Error_RegisterCallback(on_error, NULL);
    OTF2_Archive *handle = archive.handle = OTF2_Archive_Open(
        results->staging, OTF2_ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
        otf2_definition_chunk(&archive.layout), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(handle, &FLUSHING, NULL);
    OTF2_Archive_SetMemoryCallbacks(handle, &MEMORY, NULL);
    if (team_size() > 1)
        team_share_archive(handle);
    else
        OTF2_Archive_SetSerialCollectiveCallbacks(handle);
    OTF2_Pthread_Archive_SetLockingCallbacks(handle, NULL);
    OTF2_Archive_SetCreator(handle, OTF2_CREATOR " " PACKAGE_VERSION);

    OTF2_Archive_OpenEvtFiles(handle);
    OTF2_Archive_OpenDefFiles(handle);
    for_own_threads(profile, "Writing events", write_location, &archive);
    team_sum(archive.layout.locations, profile->thread_count * sizeof *archive.layout.locations);
    if (team_leads()) otf2_write_gpu_events(handle, &archive.layout);
    if (team_leads()) otf2_write_acc_events(handle, &archive.layout);
    OTF2_Archive_CloseEvtFiles(handle);
    OTF2_Archive_CloseDefFiles(handle);
    if (team_leads())
        otf2_write_definitions(OTF2_Archive_GetGlobalDefWriter(handle), &archive.layout);
    OTF2_Archive_Close(handle);
    gpu_profile_free(archive.layout.gpu);
    acc_profile_free(archive.layout.acc);
    otf2_layout_clear(&archive.layout);
}
