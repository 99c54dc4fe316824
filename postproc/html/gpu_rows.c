#include "postproc/html/gpu_rows.h"

#include "postproc/support/arrays.h"
#include "postproc/tree/selection.h"

uint32_t gpu_function(struct catalog *catalog, const struct activity *activity) {
    return catalog_function(catalog, MODULE_MARKS, activity->name);
}

static bool is_selected(const struct gpu_profile *gpu, const struct trace_work *work) {
    const struct selection *selection = gpu->cpu->selection;
    if (!selection) return true;
    const char *name = gpu_activity(gpu, work->activity)->name;
    bool is_named = !selection->names;
    for (uint32_t path = work->path;; path = gpu->stacks.nodes[path].parent) {
        if (name_matches_any(selection->ignored, name)) return false;
        is_named |= name_matches_any(selection->names, name);
        if (path == TRIE_ROOT) return is_named;
        const struct frame *frame = names_frame(&gpu->names, gpu->stacks.nodes[path].label);
        name = names_function(&gpu->names, frame->function)->name;
    }
}

/* For each node of gpu->stacks, its path in the set. */
static uint32_t *add_launch_paths(struct stack_set *set, const struct gpu_profile *gpu) {
    g_autofree uint32_t *places = catalog_frames(&set->catalog, &gpu->names);
    uint32_t *paths = NEW_ARRAY(uint32_t, gpu->stacks.count);
    for (uint32_t i = 1; i < gpu->stacks.count; i++) {
        uint32_t caller = paths[gpu->stacks.nodes[i].parent];
        uint32_t place = places[gpu->stacks.nodes[i].label];
        paths[i] = place == NO_PLACE ? caller : trie_child(&set->paths, caller, place);
    }
    return paths;
}

/* For each row of the trace's work, its end in the set; 0 if it is not selected. */
static uint32_t *add_work(struct stack_set *set, const struct gpu_profile *gpu,
                          const struct gpu_trace *trace, const uint32_t *paths) {
    uint32_t *ends = NEW_ARRAY(uint32_t, trace->work.rows->len);
    for (size_t i = 0; i < trace->work.rows->len; i++) {
        const struct trace_work *work = &g_array_index(trace->work.rows, struct trace_work, i);
        if (!is_selected(gpu, work)) continue;
        const struct activity *activity = gpu_activity(gpu, work->activity);
        struct place_parts parts = {.function = gpu_function(&set->catalog, activity)};
        uint32_t path =
            trie_child(&set->paths, paths[work->path], catalog_place(&set->catalog, parts));
        ends[i] = stack_set_add(
            set, path, activity->is_kernel ? CATEGORY_KERNEL : CATEGORY_TRANSFER, work->work.ns);
    }
    return ends;
}

static uint64_t epoch_ns(const struct process *process, uint64_t ns) {
    return process_epoch_us(process, 0) * 1000 + ns;
}

static void fill_stream_row(struct slicer *slicer, const struct row *row) {
    const struct operation *first = row->source;
    const uint32_t *ends = row->data;
    for (const struct operation *at = first; at < first + row->events; at++)
        if (ends[at->work])
            slicer_add(slicer, epoch_ns(row->process, at->start_ns),
                       epoch_ns(row->process, at->end_ns), ends[at->work],
                       at->end_ns - at->start_ns);
}

static void add_streams(GArray *rows, struct gpu_trace *trace, const uint32_t *ends) {
    gpu_trace_sort_by_stream(trace);
    const struct process *process = trace->main_thread->process;
    const struct operation *first = NULL;
    FOR_EACH(const struct operation, operation, trace->operations) {
        if (!first || first->context != operation->context || first->stream != operation->stream) {
            first = operation;
            uint32_t device =
                g_array_index(trace->work.rows, struct trace_work, first->work).device;
            struct row row = {.name = g_strdup_printf("GPU %u stream %u", device, first->stream),
                              .process = process,
                              .group = GPU_ROWS,
                              .fill = fill_stream_row,
                              .source = first,
                              .data = ends};
            g_array_append_val(rows, row);
        }
        struct row *row = &g_array_index(rows, struct row, rows->len - 1);
        row->events++;
        row->last_ns = MAX(row->last_ns, epoch_ns(process, operation->end_ns));
    }
}

void add_gpu_rows(GArray *rows, struct stack_set *set, struct gpu_profile *gpu, GPtrArray *held) {
    g_autofree uint32_t *paths = add_launch_paths(set, gpu);
    FOR_EACH(struct gpu_trace, trace, gpu->traces) {
        uint32_t *ends = add_work(set, gpu, trace, paths);
        g_ptr_array_add(held, ends);
        add_streams(rows, trace, ends);
    }
}
