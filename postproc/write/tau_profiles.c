#include "postproc/probes/metrics.h"
#include "postproc/probes/tau_folders.h"
#include "postproc/support/arrays.h"
#include "postproc/support/parallel.h"
#include "postproc/support/progress.h"
#include "postproc/team/shares.h"
#include "postproc/team/team.h"
#include "postproc/tree/call_tree.h"
#include "postproc/tree/thread_tree.h"
#include "postproc/write/tau_file.h"

#define UNWIND_STEP " => [UNWIND] "
#define SAMPLE_STEP " => [SAMPLE] "
#define PATH_GROUPS "TAU_SAMPLE|TAU_CALLPATH"

/* With the last few names added, a row stays below pprof's 64 KiB. */
enum { MAX_PATH_BYTES = 48 << 10 };

/* About what a row has beside its frames, and a file beside its rows. */
enum { ROW_BYTES = 110, FILE_BYTES = 4096 };

struct writer {
    const struct results *results;
    const struct profile *profile;
    const char *folder;
    struct call_tree tree;
    struct thread_tree *scratch; /* for each worker */
    const uint32_t *row_sizes;   /* for each node */
    _Atomic uint64_t bytes;
};

static void append_part(GString *text, const char *part) {
    size_t start = text->len;
    append_text(text, part, "=");
    shorten_text(text, start, MAX_TAU_NAME_BYTES);
}

static void name_frame(GString *text, const struct frame *frame, const struct function *function,
                       const void *data) {
    const struct place_rules *rules = data;
    if (function->mark == MARK_TIMER) {
        append_timer_label(text, function, "=");
    } else if (function->mark) {
        if (function->mark != MARK_LIMITED) append_part(text, function->name);
    } else if (!function->named) {
        const char *module = modules_get(rules->modules, function->module)->path;
        append_part(g_string_append(text, "UNRESOLVED "),
                    function->module == MODULE_UNKNOWN ? "UNKNOWN" : module);
        append_kept_address(text, rules, frame, function);
    } else {
        struct place place = place_of(rules, frame, function);
        if (rules->resolution != RESOLUTION_FILE) append_part(text, function->name);
        append_part(g_string_append(text, text->len ? " [{" : "[{"), place.file);
        g_string_append_printf(text, "} {%u}]", place.line);
    }
}

static size_t rows_of(const struct split_cost *cost) {
    return (cost->self.count > 0) + (cost->below.count > 0);
}

static size_t count_rows(const struct call_tree *tree, const struct thread_tree *costs) {
    size_t rows = 0;
    for (size_t i = 0; i < costs->labels->len; i++) {
        uint32_t label = g_array_index(costs->labels, uint32_t, i);
        if (!timer_of_label(tree->texts->pdata[label])) rows += rows_of(&costs->label_costs[label]);
    }
    for (size_t i = 0; i < costs->nodes->len; i++) {
        uint32_t node = g_array_index(costs->nodes, uint32_t, i);
        if (!node_is_timer(tree, node)) rows += rows_of(&costs->node_costs[node]);
    }
    return rows;
}

static void write_row(struct result_file *file, const struct writer *writer, const char *path,
                      const char *step, const char *name, struct cost cost, bool is_leaf,
                      const char *groups) {
    if (!cost.count) return;
    g_string_append(g_string_append_c(file->text, '"'), path);
    g_string_append(g_string_append(file->text, step), name);
    tau_file_end_row(file, writer->profile, cost, is_leaf ? cost.weight : 0, groups);
}

static void write_flat_rows(struct result_file *file, const struct writer *writer,
                            const struct thread_tree *thread) {
    for (size_t i = 0; i < thread->labels->len; i++) {
        uint32_t label = g_array_index(thread->labels, uint32_t, i);
        const struct split_cost *cost = &thread->label_costs[label];
        const char *name = writer->tree.texts->pdata[label];
        if (timer_of_label(name)) continue;
        write_row(file, writer, "", "[SAMPLE] ", name, cost->self, true, "TAU_SAMPLE");
        write_row(file, writer, "", "[UNWIND] ", name, cost->below, false, "TAU_UNWIND");
    }
}

static void write_path_rows(struct result_file *file, const struct writer *writer,
                            const struct thread_tree *thread) {
    const struct call_tree *tree = &writer->tree;
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof path->len); /* for each depth */
    for (size_t i = 0; i < thread->nodes->len; i++) {
        uint32_t node = g_array_index(thread->nodes, uint32_t, i);
        uint32_t depth = tree->nodes[node].depth, parent = tree->nodes[node].parent;
        if (node_is_timer(tree, node)) continue;
        const struct split_cost *cost = &thread->node_costs[node];
        const char *name = call_tree_text(tree, node);
        bool is_first = !parent || node_is_timer(tree, parent);
        if (is_first) {
            append_timer_path(g_string_truncate(path, 0), tree, parent);
            g_string_append(g_string_append(path, " => [CONTEXT] "),
                            parent ? timer_of_label(call_tree_text(tree, parent)) : ROOT_TIMER);
        } else {
            g_string_truncate(path, g_array_index(lengths, gsize, depth - 1));
        }
        write_row(file, writer, path->str, SAMPLE_STEP, name, cost->self, true,
                  is_first ? PATH_GROUPS : "TAU_UNWIND|" PATH_GROUPS);
        write_row(file, writer, path->str, UNWIND_STEP, name, cost->below, false,
                  "TAU_UNWIND|" PATH_GROUPS);
        g_string_append(g_string_append(path, UNWIND_STEP), name);
        g_array_set_size(lengths, depth);
        g_array_append_val(lengths, path->len);
    }
}

static void write_thread(size_t index, unsigned worker, void *data) {
    const struct writer *writer = data;
    const struct thread *thread = &writer->profile->threads[index];
    struct thread_tree *costs = &writer->scratch[worker];
    thread_tree_fill(costs, &writer->tree, thread);
    struct tau_timers timers;
    tau_timers_make(&timers, writer->profile, thread, &writer->tree, costs, true);
    bool has_samples = run_is_sampled(writer->profile->run);

    struct result_file file;
    tau_file_open(&file, writer->results, writer->folder, writer->profile, thread,
                  has_samples ? count_rows(&writer->tree, costs) : 0, &timers);
    if (has_samples) {
        write_flat_rows(&file, writer, costs);
        write_path_rows(&file, writer, costs);
    }
    tau_file_close(&file, &timers);
    tau_timers_clear(&timers);
    progress_add(thread->file.windows);
}

static void measure_thread(size_t index, unsigned worker, void *data) {
    struct writer *writer = data;
    const struct thread *thread = &writer->profile->threads[index];
    struct thread_tree *costs = &writer->scratch[worker];
    thread_tree_fill(costs, &writer->tree, thread);
    uint64_t bytes = FILE_BYTES;
    for (size_t i = 0; i < costs->nodes->len; i++)
        bytes += writer->row_sizes[g_array_index(costs->nodes, uint32_t, i)];
    writer->bytes += bytes;
    progress_add(thread->file.windows);
}

/* Each row spells its whole path out, so deep and varied stacks make profiles large. */
static void check_room(struct writer *writer) {
    const struct call_tree *tree = &writer->tree;
    g_autofree uint32_t *sizes = NEW_ARRAY(uint32_t, tree->count);
    double all_rows = sizes[0] = ROW_BYTES;
    for (uint32_t i = 1; i < tree->count; i++)
        all_rows += sizes[i] =
            sizes[tree->nodes[i].parent] + strlen(UNWIND_STEP) + strlen(call_tree_text(tree, i));
    if (results_fit(writer->results,
                    (FILE_BYTES + all_rows) * (double)writer->profile->thread_count))
        return;
    writer->row_sizes = sizes;
    for_own_threads(writer->profile, "Measuring the profiles", measure_thread, writer);
    uint64_t bytes = writer->bytes;
    team_sum(&bytes, sizeof bytes);
    results_need_room(writer->results, (double)bytes, "the profiles",
                      "TAU_EBS_RESOLUTION=function");
}

void write_tau_profiles(const struct results *results, const struct profile *profile,
                        const struct place_rules *rules) {
    g_autofree struct thread_tree *scratch = NEW_ARRAY(struct thread_tree, worker_count());
    struct writer writer = {.results = results,
                            .profile = profile,
                            .folder = tau_profiles_folder(profile->run),
                            .scratch = scratch};
    struct tree_naming naming = {name_frame, rules, MAX_PATH_BYTES, strlen(UNWIND_STEP)};
    call_tree_by_text(&writer.tree, profile, &naming);
    check_room(&writer);
    for_own_threads(profile, "Writing profiles", write_thread, &writer);
    for (size_t i = 0; i < worker_count(); i++) thread_tree_clear(&scratch[i]);
    call_tree_clear(&writer.tree);
}
