#include "postproc/gpu/gpu_stacks.h"

#include "postproc/gpu/launch_paths.h"
#include "postproc/support/arrays.h"

/* A library's kernel has no lines but thousands of offsets, and each would repeat every path. */
enum { MAX_OFFSETS = 32 };

struct builder {
    struct gpu_profile *gpu;
    struct gpu_stacks *result;
    enum gpu_metric metric;
    enum gpu_shape shape;
    uint32_t unknown_launch, first_activity, first_reason; /* frames */
    uint32_t *frame_of_place;
    struct thread *thread;
};

/* One path's part of a kernel's samples. */
struct share {
    uint32_t stack;
    struct work work;
    double owed;
    uint64_t samples;
    GArray *costs;
};

bool gpu_metric_named(const char *name, enum gpu_metric *metric) {
    *metric = g_str_equal(name, "gpu-time") ? GPU_TIME : GPU_SAMPLES;
    return *metric == GPU_TIME || g_str_equal(name, "gpu-samples");
}

static int hottest_first(const void *left, const void *right, void *gpu) {
    uint64_t a = gpu_place(gpu, *(const uint32_t *)left)->samples;
    uint64_t b = gpu_place(gpu, *(const uint32_t *)right)->samples;
    return (a < b) - (a > b);
}

static uint32_t *frames_for_places(struct gpu_profile *gpu) {
    uint32_t count = gpu->places.rows->len, *frames = NEW_ARRAY(uint32_t, count);
    uint32_t others = add_gpu_frame(&gpu->names, "[other offsets]", NULL, 0);
    g_autofree uint32_t *offsets = NEW_ARRAY(uint32_t, gpu->activities->len);
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GString) name = g_string_new(NULL);
    for (uint32_t i = 0; i < count; i++) g_array_append_val(order, i);
    g_array_sort_with_data(order, hottest_first, gpu);
    FOR_EACH(const uint32_t, number, order) {
        const struct code_place *place = gpu_place(gpu, *number);
        append_code_place(g_string_truncate(name, 0), place);
        frames[*number] =
            place->file || offsets[place->activity]++ < MAX_OFFSETS
                ? add_gpu_frame(&gpu->names, name->str, place->file, place->line_or_offset)
                : others;
    }
    return frames;
}

/* Makes the activities functions of a module "[GPU]", and the places frames of those. */
static uint32_t *frames_in_kernels(const struct builder *builder) {
    struct gpu_profile *gpu = builder->gpu;
    struct names *names = &gpu->names;
    uint32_t module =
        modules_add(&builder->result->run.modules, &(struct module_identity){.path = "[GPU]"});
    uint32_t first = names_frame(names, builder->unknown_launch)->function + 1;
    struct function *functions = &g_array_index(names->functions, struct function, first);
    for (size_t i = 0; i < gpu->activities->len; i++) {
        functions[i].module = module;
        functions[i].mark = MARK_NONE;
    }
    uint32_t *frames = NEW_ARRAY(uint32_t, gpu->places.rows->len);
    for (uint32_t i = 0; i < gpu->places.rows->len; i++) {
        const struct code_place *place = gpu_place(gpu, i);
        struct frame frame = {first + place->activity, place->line_or_offset, place->file, 0};
        frames[i] = place->file ? names->frames->len : builder->first_activity + place->activity;
        if (!place->file) continue;
        g_array_append_val(names->frames, frame);
        if (!functions[place->activity].file) functions[place->activity].file = place->file;
    }
    return frames;
}

/* Returns the number of the first. */
static uint32_t add_frames(struct names *names, const char *mark, const GPtrArray *strings) {
    uint32_t first = names->frames->len;
    for (size_t i = 0; i < strings->len; i++) {
        g_autofree char *name = g_strconcat(mark, strings->pdata[i], NULL);
        add_gpu_frame(names, name, NULL, 0);
    }
    return first;
}

static uint32_t activity_stack(const struct builder *builder, uint32_t path, uint32_t activity) {
    struct trie *stacks = &builder->gpu->stacks;
    if (path == TRIE_ROOT) path = trie_child(stacks, TRIE_ROOT, builder->unknown_launch);
    return trie_child(stacks, path, builder->first_activity + activity);
}

static uint32_t sample_stack(const struct builder *builder, uint32_t kernel,
                             const struct stalls *stalls) {
    struct trie *stacks = &builder->gpu->stacks;
    uint32_t frame = builder->frame_of_place[stalls->place];
    if (builder->shape == GPU_AS_FUNCTIONS)
        return trie_child(stacks, stacks->nodes[kernel].parent, frame);
    return trie_child(stacks, trie_child(stacks, kernel, frame),
                      builder->first_reason + stalls->reason);
}

static void add_cost(const struct builder *builder, uint32_t stack, struct cost cost) {
    g_array_append_vals(builder->thread->costs, &(struct stack_cost){stack, cost}, 1);
    builder->thread->weight += cost.weight;
}

/* In whole samples. What rounding keeps from a path is owed to it, so that all totals hold. */
static void share_samples(const struct builder *builder, GArray *shares, double total_ns,
                          const struct stalls *stalls) {
    struct share *neediest = (struct share *)shares->data;
    g_autofree uint64_t *given = NEW_ARRAY(uint64_t, shares->len);
    uint64_t left = stalls->samples;
    for (size_t i = 0; i < shares->len; i++) {
        struct share *share = &g_array_index(shares, struct share, i);
        share->owed += (double)stalls->samples * (total_ns ? (double)share->work.ns / total_ns : 1);
        given[i] = (uint64_t)CLAMP(share->owed, 0, (double)MIN(left, INT64_MAX));
        given[i] = MIN(given[i], left);
        left -= given[i];
        if ((share->owed -= (double)given[i]) > neediest->owed) neediest = share;
    }
    given[neediest - (struct share *)shares->data] += left;
    neediest->owed -= (double)left;
    for (size_t i = 0; i < shares->len; i++) {
        struct share *share = &g_array_index(shares, struct share, i);
        if (!given[i]) continue;
        struct stack_cost cost = {sample_stack(builder, share->stack, stalls),
                                  {given[i], given[i]}};
        g_array_append_val(share->costs, cost);
        share->samples += given[i];
    }
}

static void add_share(const struct builder *builder, const struct share *share) {
    if (builder->metric != GPU_SAMPLES && !share->samples)
        add_cost(builder, share->stack, (struct cost){share->work.ns, share->work.count});
    uint64_t samples = 0, spent_ns = 0;
    FOR_EACH(struct stack_cost, part, share->costs) {
        if (builder->metric == GPU_TIME_BY_SAMPLE) {
            samples += part->cost.count;
            uint64_t ns = (unsigned __int128)share->work.ns * samples / MAX(share->samples, 1);
            part->cost.weight = ns - spent_ns;
            spent_ns = ns;
        }
        add_cost(builder, part->stack, part->cost);
    }
}

static void add_activity(const struct builder *builder, uint32_t activity,
                         const GPtrArray *launches, const GPtrArray *stalls) {
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(struct share));
    double total_ns = 0;
    /* A device function that is linked on its own has samples, but is never launched. */
    const struct launches none = {0};
    for (size_t i = 0; i < MAX(launches->len, 1); i++) {
        const struct launches *from = launches->len ? launches->pdata[i] : &none;
        struct share share = {.stack = activity_stack(builder, from->path, activity),
                              .work = from->work,
                              .costs = g_array_new(FALSE, FALSE, sizeof(struct stack_cost))};
        g_array_append_val(shares, share);
        total_ns += (double)from->work.ns;
    }
    for (size_t i = 0; i < stalls->len; i++)
        share_samples(builder, shares, total_ns, stalls->pdata[i]);
    builder->result->is_estimate |= stalls->len && shares->len > 1;
    FOR_EACH(struct share, share, shares) {
        add_share(builder, share);
        g_array_unref(share->costs);
    }
}

static void add_device(const struct builder *builder, const struct device *device) {
    size_t count = builder->gpu->activities->len;
    g_autofree GPtrArray **launches = NEW_ARRAY(GPtrArray *, count);
    g_autofree GPtrArray **stalls = NEW_ARRAY(GPtrArray *, count);
    for (size_t i = 0; i < count; i++) {
        launches[i] = g_ptr_array_new();
        stalls[i] = g_ptr_array_new();
    }
    FOR_EACH(struct launches, row, device->launches.rows)
    g_ptr_array_add(launches[row->activity], row);
    if (builder->metric != GPU_TIME) FOR_EACH(struct stalls, row, device->stalls.rows)
    g_ptr_array_add(stalls[row->activity], row);
    for (size_t i = 0; i < count; i++) {
        if (launches[i]->len || stalls[i]->len) add_activity(builder, i, launches[i], stalls[i]);
        g_ptr_array_unref(launches[i]);
        g_ptr_array_unref(stalls[i]);
    }
}

/* Devices are in order of rank, as threads are. */
static struct thread thread_for(const struct profile *cpu, const struct device *device,
                                const struct thread *previous) {
    const struct thread *last = device->trace->main_thread;
    struct thread thread = {.process = last->process,
                            .tid = EBS_GPU_THREAD,
                            .path = device->trace->path,
                            .node = last->node,
                            .costs = g_array_new(FALSE, FALSE, sizeof(struct stack_cost))};
    while (last + 1 < cpu->threads + cpu->thread_count && last[1].node == thread.node) last++;
    if (previous && previous->node == thread.node) last = previous;
    thread.number = last->number + 1;
    thread.place = last->place + 1;
    return thread;
}

static void complete(struct profile *profile, const struct gpu_profile *gpu) {
    profile->stacks = gpu->stacks;
    profile->names = gpu->names;
    profile->names.span_of_stack = NEW_ARRAY(struct frame_span, gpu->stacks.count);
    profile->costs = NEW_ARRAY(struct cost, gpu->stacks.count);
    for (uint32_t i = 1; i < gpu->stacks.count; i++)
        profile->names.span_of_stack[i] = (struct frame_span){gpu->stacks.nodes[i].label, 1};
    for (size_t i = 0; i < profile->thread_count; i++) {
        FOR_EACH(const struct stack_cost, part, profile->threads[i].costs)
        cost_add(&profile->costs[part->stack], part->cost);
        profile->weight += profile->threads[i].weight;
    }
}

void gpu_stacks_init(struct gpu_stacks *stacks, struct gpu_profile *gpu, enum gpu_metric metric,
                     enum gpu_shape shape) {
    *stacks = (struct gpu_stacks){
        .profile = {.run = &stacks->run,
                    .threads = NEW_ARRAY(struct thread, gpu->devices.rows->len)},
        .run = *gpu->cpu->run};
    stacks->run.counts_events = metric == GPU_SAMPLES;
    stacks->profile.gpu_metric = metric == GPU_SAMPLES ? "gpu-samples" : "gpu-time";
    stacks->profile.is_timed = metric != GPU_SAMPLES;

    struct builder builder = {.gpu = gpu, .result = stacks, .metric = metric, .shape = shape};
    builder.unknown_launch = add_gpu_frame(&gpu->names, "[unknown launch]", NULL, 0);
    builder.first_activity = add_frames(&gpu->names, "[GPU] ", gpu->activity_names.strings);
    builder.first_reason = add_frames(&gpu->names, "[stall] ", gpu->reasons.strings);
    builder.frame_of_place =
        shape == GPU_AS_FUNCTIONS ? frames_in_kernels(&builder) : frames_for_places(gpu);
    FOR_EACH(const struct device, device, gpu->devices.rows) {
        struct thread *thread = &stacks->profile.threads[stacks->profile.thread_count++];
        *thread = thread_for(gpu->cpu, device, builder.thread);
        builder.thread = thread;
        add_device(&builder, device);
    }
    g_free(builder.frame_of_place);
    complete(&stacks->profile, gpu);
    if (!gpu->cpu->selection) return;
    stacks->selection = *gpu->cpu->selection;
    stacks->selection.hidden_activities = 0; /* those are a CPU thread's */
    stacks->profile.selection = &stacks->selection;
    select_stacks(&stacks->profile);
}

void gpu_stacks_clear(struct gpu_stacks *stacks) {
    struct profile *profile = &stacks->profile;
    for (size_t i = 0; i < profile->thread_count; i++) g_array_unref(profile->threads[i].costs);
    g_free(profile->threads);
    g_free(profile->costs);
    g_free(profile->hidden_stacks);
    g_free(profile->names.span_of_stack);
}
