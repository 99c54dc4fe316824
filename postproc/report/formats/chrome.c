/* A slice begins and ends where a thread's stack changes. Complete events would be smaller, but
 * viewers cannot tell a caller from a callee that lasts as long. */
#include "postproc/gpu/gpu_report.h"
#include "postproc/openacc/acc_profile.h"
#include "postproc/report/formats/formats.h"
#include "postproc/support/arrays.h"
#include "postproc/support/json.h"
#include "postproc/support/messages.h"
#include "postproc/tree/call_tree.h"
#include "postproc/tree/selection.h"
#include "postproc/tree/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum { SPILL_BYTES = 1 << 20, LONGEST_TIME = 12, LONGEST_UNNAMED_EVENT = 64 };

struct writer {
    FILE *out; /* NULL while the size is only measured */
    uint64_t size;
    const struct profile *profile;
    const struct gpu_profile *gpu; /* or NULL */
    const struct acc_profile *acc; /* or NULL */
    const struct process *process; /* the current one */
    struct call_tree tree;
    GPtrArray *names; /* of GString, for each label: the end of an event that begins it */
    GString *text;
    GString *end;    /* of one event */
    GString *prefix; /* of the current thread's events */
    uint32_t node;
    GArray *entered;
};

static void append_json(GString *out, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    if (!text) fail("out of memory");
    g_string_append(out, text);
    free(text);
    json_decref(value);
}

static void spill(struct writer *writer) {
    if (fwrite(writer->text->str, 1, writer->text->len, writer->out) < writer->text->len)
        fail("cannot write the trace events: %s", g_strerror(errno));
    g_string_truncate(writer->text, 0);
}

static void add_event(struct writer *writer, uint64_t time_us, const char *end, size_t length) {
    writer->size += writer->prefix->len + LONGEST_TIME + length;
    if (!writer->out) return;
    g_string_append_len(writer->text, writer->prefix->str, writer->prefix->len);
    append_number(writer->text, time_us);
    g_string_append_len(writer->text, end, length);
    if (writer->text->len >= SPILL_BYTES) spill(writer);
}

static void take_moments(const struct moment *moments, size_t count, void *data) {
    static const char END[] = ",\"ph\":\"E\"}";
    struct writer *writer = data;
    const struct call_node *nodes = writer->tree.nodes;
    uint64_t start_us = writer->profile->run->start_epoch_us;
    for (const struct moment *moment = moments; moment < moments + count; moment++) {
        uint32_t target = moment_node(moment, &writer->tree);
        if (target == writer->node) continue;
        uint64_t time_us = moment->epoch_us - MIN(moment->epoch_us, start_us);
        uint32_t common = call_tree_common_caller(&writer->tree, writer->node, target);
        for (uint32_t node = writer->node; node != common; node = nodes[node].parent)
            add_event(writer, time_us, END, strlen(END));
        g_array_set_size(writer->entered, 0);
        for (uint32_t node = target; node != common; node = nodes[node].parent)
            g_array_append_val(writer->entered, nodes[node].label);
        for (size_t i = writer->entered->len; i-- > 0;) {
            const GString *name = writer->names->pdata[g_array_index(writer->entered, uint32_t, i)];
            add_event(writer, time_us, name->str, name->len);
        }
        writer->node = target;
    }
}

static void set_track(struct writer *writer, size_t pid, size_t tid) {
    g_string_printf(writer->prefix, ",\n{\"pid\":%zu,\"tid\":%zu,\"ts\":", pid, tid);
}

static void add_name(struct writer *writer, const char *kind, size_t pid, size_t tid,
                     const char *name) {
    if (!writer->out) return;
    if (pid > 1 || tid) g_string_append(writer->text, ",\n");
    append_json(writer->text,
                json_pack("{ss ss sI sI s{so}}", "ph", "M", "name", kind, "pid", (json_int_t)pid,
                          "tid", (json_int_t)tid, "args", "name", json_text(name)));
}

/* Adds an event at a time on the raw files' clock. `fields` come after the time. */
static void add_exact_event(struct writer *writer, uint64_t time_ns, const char *fields,
                            const char *name) {
    int64_t start_us = writer->profile->run->start_epoch_us - process_epoch_us(writer->process, 0);
    time_ns -= MIN(time_ns, (uint64_t)MAX(0, start_us) * 1000);
    g_string_printf(writer->end, ".%03" PRIu64 ",%s,\"name\":", time_ns % 1000, fields);
    append_json(writer->end, json_text(name));
    g_string_append_c(writer->end, '}');
    add_event(writer, time_ns / 1000, writer->end->str, writer->end->len);
}

static void take_acc_edge(enum acc_edge edge, const struct acc_span *span, uint64_t time_ns,
                          void *data) {
    struct writer *writer = data;
    add_exact_event(writer, time_ns, edge == ACC_ENTER ? "\"ph\":\"B\"" : "\"ph\":\"E\"",
                    acc_operation(writer->acc, span->operation)->label);
}

static void add_openacc(struct writer *writer, const struct acc_thread *thread, size_t pid,
                        size_t tid) {
    g_autofree char *name = g_strdup_printf("thread %u OpenACC", thread->thread->number);
    add_name(writer, "thread_name", pid, tid, name);
    set_track(writer, pid, tid);
    acc_replay(writer->acc, thread, take_acc_edge, writer);
}

/* Operations are measured and do not nest, so each is one complete event. */
static void add_streams(struct writer *writer, const struct gpu_trace *trace, size_t pid,
                        size_t *last_tid) {
    struct trie streams;
    trie_init(&streams);
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH(const struct operation, operation, trace->operations) {
        const struct trace_work *work =
            &g_array_index(trace->work.rows, struct trace_work, operation->work);
        const char *name = gpu_activity(writer->gpu, work->activity)->name;
        if (!gpu_name_is_selected(writer->profile->selection, name)) continue;
        uint32_t known = streams.count;
        size_t tid = *last_tid + trie_child(&streams, work->device,
                                            (uint64_t)operation->context << 32 | operation->stream);
        if (streams.count > known) {
            g_string_printf(text, "GPU %u, stream %u", work->device, operation->stream);
            add_name(writer, "thread_name", pid, tid, text->str);
        }
        set_track(writer, pid, tid);
        g_string_printf(text, "\"ph\":\"X\",\"dur\":%.3f",
                        (double)(operation->end_ns - operation->start_ns) / 1000);
        add_exact_event(writer, operation->start_ns, text->str, name);
    }
    *last_tid += streams.count - 1;
    trie_clear(&streams);
}

/* Real ids would collide between hosts, so processes and threads are counted. */
static void add_threads(struct writer *writer) {
    const struct profile *profile = writer->profile;
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t i = 0, pid = 0, traces = 0, acc_threads = 0, last_tid = profile->thread_count;
         i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        const struct def *def = &thread->process->def;
        writer->process = thread->process;
        if (!i || thread[-1].process != thread->process) {
            g_string_printf(name, "%s on %s", base_name(def_value(def, "executable", "unknown")),
                            def_value(def, "host", "unknown"));
            if (def->has_rank) g_string_append_printf(name, ", rank %" PRIu64, def->rank);
            add_name(writer, "process_name", ++pid, 0, name->str);
        }
        g_string_printf(name, "thread %u", thread->number);
        add_name(writer, "thread_name", pid, i + 1, name->str);
        set_track(writer, pid, i + 1);
        uint64_t lead_us = profile->run->counts_events ? 0 : run_period(profile->run) / 2000;
        timeline_replay(profile, thread, lead_us, take_moments, writer);
        if (writer->acc && acc_threads < writer->acc->threads->len) {
            const struct acc_thread *next =
                &g_array_index(writer->acc->threads, struct acc_thread, acc_threads);
            if (next->thread == thread) add_openacc(writer, next, pid, ++last_tid);
            acc_threads += next->thread == thread;
        }
        if (!writer->gpu || traces == writer->gpu->traces->len) continue;
        const struct gpu_trace *trace =
            &g_array_index(writer->gpu->traces, struct gpu_trace, traces);
        if (trace->main_thread != thread) continue;
        add_streams(writer, trace, pid, &last_tid);
        traces++;
    }
}

static double exact_events_size(uint64_t count, const char *name) {
    return (double)count * (double)(2 * LONGEST_UNNAMED_EVENT + strlen(name));
}

/* As if each event left a whole stack and entered another, all of the longest name. */
static double largest_size(const struct writer *writer) {
    const struct profile *profile = writer->profile;
    size_t longest = 0;
    for (size_t i = 0; i < writer->names->len; i++)
        longest = MAX(longest, ((GString *)writer->names->pdata[i])->len);
    double frames = 0;
    for (uint32_t i = 1; i < profile->stacks.count; i++)
        frames += (double)profile->costs[i].count *
                  writer->tree.nodes[writer->tree.node_of_stack[i]].depth;
    double size = frames * (double)(2 * LONGEST_UNNAMED_EVENT + longest);
    for (uint32_t i = 0; writer->gpu && i < writer->gpu->activities->len; i++) {
        const struct activity *activity = gpu_activity(writer->gpu, i);
        size += exact_events_size(activity->work.count, activity->name);
    }
    for (uint32_t i = 0; writer->acc && i < writer->acc->operations.rows->len; i++) {
        const struct acc_operation *operation = acc_operation(writer->acc, i);
        size += exact_events_size(2 * operation->work.count, operation->label);
    }
    return size;
}

static void check_room(struct writer *writer, FILE *out) {
    struct stat status;
    struct statvfs disk;
    if (fstat(fileno(out), &status) != 0 || !S_ISREG(status.st_mode) ||
        fstatvfs(fileno(out), &disk) != 0 || !disk.f_blocks)
        return;
    uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (largest_size(writer) > (double)room) add_threads(writer);
    if (writer->size > room)
        fail("the trace events would take about %s, and the disk has %s free; take a part with "
             "--rank or --time, or use --format=pprof",
             g_format_size(writer->size), g_format_size(room));
}

static void free_string(void *string) { g_string_free(string, TRUE); }

void write_chrome(FILE *out, const struct profile *profile) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(free_string);
    for (size_t i = 0; i < profile->names.functions->len; i++) {
        GString *end = g_string_new(",\"ph\":\"B\",\"name\":");
        append_json(end, json_text(names_function(&profile->names, i)->name));
        g_ptr_array_add(names, g_string_append_c(end, '}'));
    }
    g_autoptr(GString) text = g_string_new("{\"traceEvents\":[\n"), prefix = g_string_new(NULL),
                       end = g_string_new(NULL);
    g_autoptr(GArray) entered = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct gpu_profile *gpu =
        selection_keeps_gpu(profile->selection) ? gpu_profile_read(profile, true) : NULL;
    say_gpu_losses(gpu);
    struct acc_profile *acc = acc_profile_read(profile, true);
    struct writer writer = {.gpu = gpu,
                            .acc = acc,
                            .end = end,
                            .profile = profile,
                            .names = names,
                            .text = text,
                            .prefix = prefix,
                            .entered = entered};
    call_tree_by_function(&writer.tree, profile);
    check_room(&writer, out);
    writer.out = out;
    add_threads(&writer);
    g_string_append(text, "\n]}\n");
    spill(&writer);
    call_tree_clear(&writer.tree);
    gpu_profile_free(gpu);
    acc_profile_free(acc);
}
