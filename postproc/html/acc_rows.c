#include "postproc/html/acc_rows.h"

struct acc_rows {
    const struct acc_profile *acc;
    uint32_t ends[]; /* in the set, of each operation */
};

struct walk {
    struct slicer *slicer;
    const struct row *row;
    uint64_t since_ns;
    size_t depth;
    uint32_t open[ACC_MAX_NESTING]; /* operations */
};

static uint64_t on_epoch(const struct process *process, uint64_t ns) {
    return process_epoch_us(process, ns / 1000) * 1000 + ns % 1000;
}

static void take_edge(enum acc_edge edge, const struct acc_span *span, uint64_t time_ns,
                      void *data) {
    struct walk *walk = data;
    const struct acc_rows *shared = walk->row->data;
    uint64_t now_ns = on_epoch(walk->row->process, time_ns);
    if (walk->depth && now_ns > walk->since_ns)
        slicer_add(walk->slicer, walk->since_ns, now_ns, shared->ends[walk->open[walk->depth - 1]],
                   now_ns - walk->since_ns);
    walk->since_ns = now_ns;
    if (edge == ACC_ENTER)
        walk->open[walk->depth++] = span->operation;
    else
        walk->depth--;
}

static void fill_acc_row(struct slicer *slicer, const struct row *row) {
    const struct acc_rows *shared = row->data;
    acc_replay(shared->acc, row->source, take_edge, &(struct walk){.slicer = slicer, .row = row});
}

static uint32_t add_operation(struct stack_set *set, const struct acc_operation *operation) {
    struct place_parts parts = {
        .function = catalog_function(&set->catalog, MODULE_MARKS, operation->label)};
    uint32_t path = trie_child(&set->paths, TRIE_ROOT, catalog_place(&set->catalog, parts));
    return stack_set_add(
        set, path, ebs_acc_is_transfer(operation->kind) ? CATEGORY_TRANSFER : CATEGORY_OPENACC,
        operation->work.ns);
}

struct acc_rows *add_acc_rows(GArray *rows, struct stack_set *set, const struct acc_profile *acc) {
    uint32_t count = acc->operations.rows->len;
    struct acc_rows *shared = g_malloc0(sizeof *shared + count * sizeof *shared->ends);
    shared->acc = acc;
    for (uint32_t i = 0; i < count; i++)
        if (acc_operation(acc, i)->is_selected)
            shared->ends[i] = add_operation(set, acc_operation(acc, i));
    FOR_EACH(const struct acc_thread, thread, acc->threads) {
        struct row row = {.name = g_strdup_printf("thread %u OpenACC", thread->thread->number),
                          .process = thread->thread->process,
                          .group = OPENACC_ROWS,
                          .events = thread->spans->len,
                          .fill = fill_acc_row,
                          .source = thread,
                          .data = shared};
        FOR_EACH(const struct acc_span, span, thread->spans) {
            row.last_ns = MAX(row.last_ns, on_epoch(row.process, span->end_ns));
        }
        g_array_append_val(rows, row);
    }
    return shared;
}
