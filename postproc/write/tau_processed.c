#include "postproc/probes/metrics.h"
#include "postproc/support/arrays.h"
#include "postproc/support/parallel.h"
#include "postproc/team/shares.h"
#include "postproc/tree/call_tree.h"
#include "postproc/write/tau_file.h"

#define MIDDLE_FIELDS " | 0 | 0 | 0 0 | "
#define NO_PLACE ":??:0"

enum { TIME_BYTES = 16 };

struct writer {
    const struct results *results;
    const struct profile *profile;
    struct call_tree tree;
    size_t *lengths; /* of each node's frames, with a separator or newline after each */
    size_t max_length;
    uint32_t *timers;            /* each node's innermost, or the root */
    struct thread_tree *scratch; /* for each worker */
};

struct thread_writer {
    const struct writer *writer;
    const struct thread *thread;
    struct result_file file;
    uint64_t period, owed; /* the weight that has no line yet */
    uint64_t time_us;
    /* Frames are listed innermost first, so `node`'s text is built backwards from here. */
    char *text_end;
    uint32_t node;
    GString *middle; /* the fields between the time and its frames */
};

static void name_frame(GString *text, const struct frame *frame, const struct function *function,
                       const void *data) {
    const struct place_rules *rules = data;
    if (function->mark == MARK_TIMER) {
        append_timer_label(text, function, "=|");
        return;
    }
    if (function->mark) {
        g_string_append(g_string_append(text, function->name), NO_PLACE);
        /* ParaProf drops the outermost frame, and the mark must show. */
        if (function->mark == MARK_CUT) g_string_append(text, "@[unknown]" NO_PLACE);
        return;
    }
    struct place place = place_of(rules, frame, function);
    const char *file = rules->whole_paths ? place.file : base_name(place.file);
    bool by_file = rules->resolution == RESOLUTION_FILE && function->named;
    append_text(text, by_file ? file : function->name, "|@=");
    shorten_text(text, 0, MAX_TAU_NAME_BYTES);
    append_kept_address(text, rules, frame, function);
    append_text(g_string_append_c(text, ':'), file, "|@=:");
    g_string_append_printf(text, ":%u", place.line);
}

/* Rewrites only the frames that differ from the previous line's. */
static void move_to(struct thread_writer *out, uint32_t node) {
    const struct writer *writer = out->writer;
    uint32_t common = call_tree_common_caller(&writer->tree, out->node, node);
    uint32_t timer = writer->timers[node];
    if (!out->middle->len || timer != writer->timers[out->node]) {
        append_timer_path(g_string_assign(out->middle, MIDDLE_FIELDS), &writer->tree, timer);
        g_string_append(out->middle, " | ");
    }
    out->node = node;
    for (; node != common && node != timer; node = writer->tree.nodes[node].parent) {
        uint32_t parent = writer->tree.nodes[node].parent;
        size_t length = writer->lengths[node] - writer->lengths[parent] - 1;
        char *text = out->text_end - writer->lengths[node];
        memcpy(text, call_tree_text(&writer->tree, node), length);
        text[length] = parent != timer ? '@' : '\n';
    }
}

static void write_lines(struct thread_writer *out, const struct event *event, uint64_t lines) {
    uint32_t node = out->writer->tree.node_of_stack[event->stack];
    if (node == out->writer->timers[node]) return;
    move_to(out, node);
    size_t length = out->writer->lengths[node];
    uint64_t step_us = out->writer->profile->run->counts_events ? 0 : out->period / 1000;
    uint64_t end_us = process_epoch_us(out->thread->process, event->time_us);
    while (lines-- > 0) {
        out->time_us = MAX(out->time_us, end_us - MIN(end_us, lines * step_us));
        append_number(out->file.text, out->time_us);
        g_string_append_len(out->file.text, out->middle->str, out->middle->len);
        g_string_append_len(out->file.text, out->text_end - length, length);
        result_spill(&out->file);
    }
}

/* ParaProf shares a thread's total by the number of lines, so each stands for one period. */
static void take_events(const struct event *events, size_t count, void *data) {
    struct thread_writer *out = data;
    for (const struct event *event = events; event < events + count; event++) {
        out->owed += event->weight;
        if (out->owed < out->period) continue;
        write_lines(out, event, out->owed / out->period);
        out->owed %= out->period;
    }
}

static void write_thread(size_t index, unsigned worker, void *data) {
    const struct writer *writer = data;
    const struct profile *profile = writer->profile;
    const struct thread *thread = &profile->threads[index];
    g_autofree char *text = NEW_ARRAY(char, writer->max_length);
    g_autoptr(GString) middle = g_string_new(NULL);
    struct thread_writer out = {.writer = writer,
                                .middle = middle,
                                .thread = thread,
                                .period = run_period(profile->run),
                                .owed = run_period(profile->run) / 2,
                                .text_end = text + writer->max_length};
    struct tau_timers timers;
    thread_tree_fill(&writer->scratch[worker], &writer->tree, thread);
    tau_timers_make(&timers, profile, thread, &writer->tree, &writer->scratch[worker], false);
    tau_file_open(&out.file, writer->results, ".", profile, thread, 0, &timers);
    tau_file_close(&out.file, &timers);
    tau_timers_clear(&timers);
    if (!run_is_sampled(profile->run)) return;

    g_autofree char *name = g_strdup_printf(EBS_FILE_PREFIX "processed.%u.%u.0.%u",
                                            thread->process->pid, thread->node, thread->place);
    result_open(&out.file, writer->results, name);
    g_string_printf(out.file.text,
                    "# thread: %u\n# node: %u\n# Format version: 0.2\n" TAU_PROCESSED_SIGNATURE
                    "time | 0 | 0 | 0 0 | timers | frames, innermost first\n# Metrics: ",
                    thread->place, thread->node);
    append_tau_metric(out.file.text, profile->run);
    g_string_append_c(out.file.text, '\n');
    profile_replay(profile, thread, take_events, &out);
    result_close(&out.file);
}

static void check_room(const struct writer *writer) {
    g_autofree uint64_t *weights = call_tree_self_weights(&writer->tree, writer->profile);
    double bytes = 0;
    g_autofree size_t *fields = NEW_ARRAY(size_t, writer->tree.count); /* before the frames */
    fields[0] = TIME_BYTES + strlen(MIDDLE_FIELDS ROOT_TIMER " | ");
    for (uint32_t i = 1; i < writer->tree.count; i++) {
        fields[i] = fields[writer->tree.nodes[i].parent];
        if (writer->timers[i] == i)
            fields[i] += strlen(" =>") + strlen(call_tree_text(&writer->tree, i));
        bytes += (double)weights[i] * (double)(fields[i] + writer->lengths[i]);
    }
    bytes /= (double)run_period(writer->profile->run);
    results_need_room(writer->results, bytes, "the per-sample text", "--profiles-only");
}

void write_tau_processed(const struct results *results, const struct profile *profile,
                         const struct place_rules *rules) {
    struct writer writer = {.results = results, .profile = profile};
    const struct call_tree *tree = &writer.tree;
    call_tree_by_text(&writer.tree, profile,
                      &(struct tree_naming){.name = name_frame, .data = rules});
    g_autofree size_t *lengths = writer.lengths = NEW_ARRAY(size_t, tree->count);
    g_autofree uint32_t *timers = writer.timers = NEW_ARRAY(uint32_t, tree->count);
    g_autofree struct thread_tree *scratch = writer.scratch =
        NEW_ARRAY(struct thread_tree, worker_count());
    for (uint32_t i = 1; i < tree->count; i++) {
        timers[i] = node_is_timer(tree, i) ? i : timers[tree->nodes[i].parent];
        if (timers[i] == i) continue;
        lengths[i] = lengths[tree->nodes[i].parent] + strlen(call_tree_text(tree, i)) + 1;
        writer.max_length = MAX(writer.max_length, lengths[i]);
    }
    if (run_is_sampled(profile->run)) check_room(&writer);
    for_own_threads(profile, "Writing per-sample text", write_thread, &writer);
    for (size_t i = 0; i < worker_count(); i++) thread_tree_clear(&scratch[i]);
    call_tree_clear(&writer.tree);
}
