#include "postproc/openacc/acc_profile.h"

#include "postproc/openacc/acc_reader.h"
#include "postproc/probes/totals.h"
#include "postproc/tree/selection.h"

static const char *const KIND_NAMES[EBS_ACC_KINDS] = {
    [EBS_ACC_COMPUTE] = "compute",     [EBS_ACC_ENTER_DATA] = "enter data",
    [EBS_ACC_EXIT_DATA] = "exit data", [EBS_ACC_UPDATE] = "update",
    [EBS_ACC_UPLOAD] = "upload",       [EBS_ACC_DOWNLOAD] = "download",
    [EBS_ACC_LAUNCH] = "launch",       [EBS_ACC_WAIT] = "wait",
    [EBS_ACC_ARGUMENTS] = "arguments", [EBS_ACC_INIT] = "device init",
};

/* GCC's and NVIDIA's runtimes, and their functions where they are linked statically. */
static const char *const RUNTIME_MODULES[] = {"libgomp",      "libacchost", "libaccdevice",
                                              "libaccdevaux", "libacccuda", "libcudadevice",
                                              "libnvomp",     NULL};
static const char *const RUNTIME_FUNCTIONS[] = {"GOACC_", "goacc_", "gomp_", "__pgi_uacc_", NULL};

const char *acc_kind_name(enum ebs_acc_kind kind) { return KIND_NAMES[kind]; }

static const struct frame *innermost_frame(const struct acc_profile *acc, uint32_t stack) {
    struct frame_span span = acc->names.span_of_stack[stack];
    return names_frame(&acc->names, span.first + span.count - 1);
}

static const struct function *function_at(const struct acc_profile *acc, uint32_t stack) {
    return names_function(&acc->names, innermost_frame(acc, stack)->function);
}

static bool is_runtimes(const struct acc_profile *acc, const struct function *function) {
    const char *module = modules_get(&acc->cpu->run->modules, function->module)->path;
    return has_any_prefix(base_name(module), RUNTIME_MODULES) ||
           has_any_prefix(function->name, RUNTIME_FUNCTIONS);
}

/* What the OpenACC runtime has named stays so. */
static void locate(const struct acc_profile *acc, struct acc_operation *operation) {
    while (operation->stack && is_runtimes(acc, function_at(acc, operation->stack)))
        operation->stack = acc->sites.nodes[operation->stack].parent;
    if (operation->variable_site && function_at(acc, operation->variable_site)->named)
        operation->name = function_at(acc, operation->variable_site)->name;
    if (!operation->function)
        operation->function =
            operation->stack ? function_at(acc, operation->stack)->name : "[unknown]";
    if (operation->file || !operation->stack) return;
    operation->file = innermost_frame(acc, operation->stack)->file;
    operation->line = innermost_frame(acc, operation->stack)->line;
}

static const char *make_label(const struct acc_profile *acc,
                              const struct acc_operation *operation) {
    g_autoptr(GString) label = g_string_new("[OpenACC] ");
    g_string_append(label, acc_kind_name(operation->kind));
    if (operation->name && ebs_acc_is_transfer(operation->kind))
        g_string_append_printf(label, " %s", operation->name);
    if (operation->file)
        g_string_append_printf(label, " at %s:%u", base_name(operation->file), operation->line);
    else
        g_string_append_printf(label, " in %s", operation->function);
    return g_string_chunk_insert_const(acc->strings, label->str);
}

static bool stack_matches(const struct acc_profile *acc, const struct acc_operation *operation,
                          char *const *patterns) {
    for (uint32_t stack = operation->stack; stack; stack = acc->sites.nodes[stack].parent) {
        struct frame_span span = acc->names.span_of_stack[stack];
        for (uint32_t i = span.first; i < span.first + span.count; i++) {
            uint32_t function = names_frame(&acc->names, i)->function;
            if (name_matches_any(patterns, names_function(&acc->names, function)->name))
                return true;
        }
    }
    return name_matches_any(patterns, operation->function);
}

static void name_operations(struct acc_profile *acc) {
    const struct selection *selection = acc->cpu->selection;
    names_resolve(&acc->names, &acc->sites, &acc->cpu->run->modules);
    g_autofree bool *timed =
        stacks_within_timers(acc->cpu->run, &acc->sites, &acc->names, selection);
    FOR_EACH(struct acc_operation, operation, acc->operations.rows) {
        locate(acc, operation);
        operation->label = make_label(acc, operation);
        operation->is_selected =
            !selection || ((!selection->names || stack_matches(acc, operation, selection->names)) &&
                           !stack_matches(acc, operation, selection->ignored));
        if (timed) operation->is_selected &= timed[operation->stack];
    }
}

void acc_say_unmatched(const struct acc_profile *acc) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH(const struct function, function, acc->names.functions)
    g_ptr_array_add(names, (char *)function->name);
    FOR_EACH(const struct acc_operation, operation, acc->operations.rows)
    g_ptr_array_add(names, (char *)operation->function);
    say_unmatched(acc->cpu->selection, names, "function in OpenACC's stacks");
}

static struct acc_profile *new_profile(const struct profile *cpu) {
    struct acc_profile *acc = g_new(struct acc_profile, 1);
    *acc = (struct acc_profile){.cpu = cpu,
                                .threads = g_array_new(FALSE, FALSE, sizeof(struct acc_thread)),
                                .strings = g_string_chunk_new(4096)};
    table_init(&acc->operations, sizeof(struct acc_operation));
    trie_init(&acc->details);
    trie_init(&acc->sites);
    return acc;
}

struct acc_profile *acc_profile_read(const struct profile *cpu, bool keeps_times) {
    if (selects_activities(cpu->selection)) return NULL;
    struct acc_profile *acc = NULL;
    for (size_t first = 0, end = 0; first < cpu->thread_count; first = end) {
        const struct process *process = cpu->threads[first].process;
        while (end < cpu->thread_count && cpu->threads[end].process == process) end++;
        if (!def_value(&process->def, "openacc", NULL)) continue;
        if (!acc) acc = new_profile(cpu);
        acc_read_process(acc, &cpu->threads[first], end - first, keeps_times);
    }
    if (acc) name_operations(acc);
    return acc;
}

void acc_profile_free(struct acc_profile *acc) {
    if (!acc) return;
    FOR_EACH(struct acc_thread, thread, acc->threads) g_array_unref(thread->spans);
    g_array_unref(acc->threads);
    table_clear(&acc->operations);
    trie_clear(&acc->details);
    trie_clear(&acc->sites);
    names_clear(&acc->names);
    g_string_chunk_free(acc->strings);
    g_free(acc);
}

static int outermost_first(const void *left, const void *right) {
    const struct acc_span *a = left, *b = right;
    if (a->start_ns != b->start_ns) return a->start_ns < b->start_ns ? -1 : 1;
    return (a->end_ns < b->end_ns) - (a->end_ns > b->end_ns);
}

void acc_replay(const struct acc_profile *acc, const struct acc_thread *thread, acc_visitor *visit,
                void *data) {
    const struct acc_span *open[ACC_MAX_NESTING];
    size_t depth = 0;
    uint64_t now_ns = 0;
    g_array_sort(thread->spans, outermost_first);
    for (size_t i = 0; i <= thread->spans->len; i++) {
        const struct acc_span *span =
            i < thread->spans->len ? &g_array_index(thread->spans, struct acc_span, i) : NULL;
        if (span && !acc_operation(acc, span->operation)->is_selected) continue;
        while (depth &&
               (!span || depth == ACC_MAX_NESTING || open[depth - 1]->end_ns <= span->start_ns)) {
            depth--;
            now_ns = MAX(now_ns, open[depth]->end_ns);
            visit(ACC_LEAVE, open[depth], now_ns, data);
        }
        if (!span) break;
        now_ns = MAX(now_ns, span->start_ns);
        visit(ACC_ENTER, open[depth++] = span, now_ns, data);
    }
}
