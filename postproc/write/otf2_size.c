#include "postproc/write/otf2_size.h"

#include "postproc/gpu/gpu_profile.h"
#include "postproc/openacc/acc_profile.h"
#include "postproc/probes/otf2_metrics.h"
#include "postproc/team/shares.h"
#include "postproc/team/team.h"
#include "postproc/tree/timeline.h"

/* In bytes. A record has a type, mostly a length, and numbers of one byte more than they need. */
enum {
    TIMESTAMP = 9,
    SAMPLE = TIMESTAMP + 8,
    ENTER_OR_LEAVE = 4,
    GPU_OPERATION = 2 * (TIMESTAMP + ENTER_OR_LEAVE),
    METRIC = 6,
    CONTEXT = 14,
    LOCATION = 2 * 4096, /* two files */
    MOMENTS_PER_EVENT = 2,
};

struct rehearsal {
    const struct otf2_layout *layout;
    _Atomic uint64_t bytes;
};

struct walk {
    struct rehearsal *rehearsal;
    uint32_t node;
};

static void count_moments(const struct moment *moments, size_t count, void *data) {
    struct walk *walk = data;
    const struct call_tree *tree = &walk->rehearsal->layout->tree;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t from = walk->node, to = walk->node = moment_node(&moments[i], tree);
        uint64_t steps = tree->nodes[from].depth + tree->nodes[to].depth -
                         2 * tree->nodes[call_tree_common_caller(tree, from, to)].depth;
        if (steps) bytes += TIMESTAMP + steps * ENTER_OR_LEAVE;
    }
    walk->rehearsal->bytes += bytes;
}

static void rehearse_thread(size_t index, unsigned worker G_GNUC_UNUSED, void *data) {
    struct walk walk = {.rehearsal = data};
    const struct profile *profile = walk.rehearsal->layout->profile;
    timeline_replay(profile, &profile->threads[index], 0, count_moments, &walk);
}

/* Only a replay tells how often the stacks change, so there is one if the most would not fit. */
static double size_of_changes(const struct results *results, const struct otf2_layout *layout) {
    const struct profile *profile = layout->profile;
    double most = 0;
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        double depth = layout->tree.nodes[layout->tree.node_of_stack[i]].depth;
        most += (double)profile->costs[i].count *
                (MOMENTS_PER_EVENT * TIMESTAMP + 2 * depth * ENTER_OR_LEAVE);
    }
    if (results_fit(results, most)) return 0;
    struct rehearsal rehearsal = {.layout = layout};
    for_own_threads(profile, "Measuring the archive", rehearse_thread, &rehearsal);
    uint64_t bytes = rehearsal.bytes;
    team_sum(&bytes, sizeof bytes);
    return (double)bytes;
}

void otf2_need_room(const struct results *results, const struct otf2_layout *layout) {
    const struct profile *profile = layout->profile;
    double bytes = (double)profile->thread_count * LOCATION;
    for (uint32_t i = 0; layout->gpu && i < layout->gpu->activities->len; i++)
        bytes += (double)gpu_activity(layout->gpu, i)->work.count * GPU_OPERATION;
    for (uint32_t i = 0; layout->acc && i < layout->acc->operations.rows->len; i++)
        bytes += (double)acc_operation(layout->acc, i)->work.count * GPU_OPERATION;
    double samples = 0, metrics = otf2_metric_count(profile->run);
    for (uint32_t i = 1; i < profile->stacks.count; i++) samples += (double)profile->costs[i].count;
    if (metrics > 0) bytes += samples * (metrics + 1) * METRIC;
    if (layout->style == OTF2_ENTER_LEAVE)
        bytes += size_of_changes(results, layout);
    else
        bytes += samples * SAMPLE + (double)layout->tree.count * CONTEXT;
    results_need_room(results, bytes, "the archive", "ebs_report for a profile without a timeline");
}
