#include "postproc/openacc/acc_otf2.h"

#include "postproc/gpu/gpu_otf2.h"
#include "postproc/openacc/acc_profile.h"

enum { UNWIND_DISTANCE = 2 }; /* each span is one new frame */

struct acc_layout {
    OTF2_LocationRef first_location;
    OTF2_RegionRef first_region;
    OTF2_CallingContextRef first_context;
    struct string_table labels; /* one for each region */
    uint32_t *region_of_operation;
    struct trie contexts; /* of those regions */
    uint64_t events[];    /* of each thread */
};

struct location {
    struct otf2_layout *layout;
    const struct process *process;
    struct location_summary *summary; /* of the thread, by which the archive's span is found */
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *attributes;
    uint32_t context;
};

static void write_edge(enum acc_edge edge, const struct acc_span *span, uint64_t time_ns,
                       void *data) {
    struct location *out = data;
    struct acc_layout *numbers = out->layout->acc_layout;
    uint64_t time = process_epoch_us(out->process, time_ns / 1000);
    out->summary->first_us = MIN(out->summary->first_us, time);
    out->summary->last_us = MAX(out->summary->last_us, time);
    uint32_t region = numbers->region_of_operation[span->operation];
    if (edge == ACC_ENTER) out->context = trie_child(&numbers->contexts, out->context, region);
    OTF2_CallingContextRef context = numbers->first_context + out->context - 1;
    bool has_contexts = out->layout->style == OTF2_CALLING_CONTEXTS;
    if (edge == ACC_ENTER) {
        if (span->bytes)
            OTF2_AttributeList_AddUint64(out->attributes, BYTES_ATTRIBUTE, span->bytes);
        if (has_contexts)
            OTF2_EvtWriter_CallingContextEnter(out->writer, out->attributes, time, context,
                                               UNWIND_DISTANCE);
        else
            OTF2_EvtWriter_Enter(out->writer, out->attributes, time,
                                 numbers->first_region + region);
        return;
    }
    if (has_contexts)
        OTF2_EvtWriter_CallingContextLeave(out->writer, NULL, time, context);
    else
        OTF2_EvtWriter_Leave(out->writer, NULL, time, numbers->first_region + region);
    out->context = numbers->contexts.nodes[out->context].parent;
}

static struct acc_layout *lay_out(const struct otf2_layout *layout) {
    const struct acc_profile *acc = layout->acc;
    uint32_t gpu_regions = layout->gpu ? layout->gpu->activities->len : 0;
    struct acc_layout *numbers = g_malloc0(sizeof *numbers + acc->threads->len * sizeof(uint64_t));
    numbers->first_location = layout->profile->thread_count + layout->gpu_locations->len;
    numbers->first_region = layout->root_region + 1 + gpu_regions;
    numbers->first_context = layout->tree.count + gpu_regions;
    string_table_init(&numbers->labels);
    trie_init(&numbers->contexts);
    numbers->region_of_operation = g_new(uint32_t, acc->operations.rows->len);
    for (uint32_t i = 0; i < acc->operations.rows->len; i++)
        numbers->region_of_operation[i] =
            string_table_add(&numbers->labels, acc_operation(acc, i)->label);
    return numbers;
}

void otf2_write_acc_events(OTF2_Archive *archive, struct otf2_layout *layout) {
    if (!layout->acc) return;
    struct acc_layout *numbers = layout->acc_layout = lay_out(layout);
    for (size_t i = 0; i < layout->acc->threads->len; i++) {
        const struct acc_thread *thread =
            &g_array_index(layout->acc->threads, struct acc_thread, i);
        OTF2_LocationRef number = numbers->first_location + i;
        struct location out = {.layout = layout,
                               .process = thread->thread->process,
                               .summary =
                                   &layout->locations[thread->thread - layout->profile->threads],
                               .writer = OTF2_Archive_GetEvtWriter(archive, number),
                               .attributes = OTF2_AttributeList_New()};
        acc_replay(layout->acc, thread, write_edge, &out);
        OTF2_AttributeList_Delete(out.attributes);
        OTF2_EvtWriter_GetNumberOfEvents(out.writer, &numbers->events[i]);
        OTF2_Archive_CloseEvtWriter(archive, out.writer);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, number));
    }
}

static void define_regions(struct definitions *out, const struct acc_layout *numbers) {
    const struct acc_profile *acc = out->layout->acc;
    for (uint32_t i = 0, next = 0; i < acc->operations.rows->len; i++) {
        if (numbers->region_of_operation[i] != next) continue;
        const struct acc_operation *operation = acc_operation(acc, i);
        OTF2_StringRef name = otf2_string(out, operation->label);
        OTF2_StringRef function = otf2_string(out, operation->function);
        OTF2_StringRef file =
            operation->file ? otf2_string(out, operation->file) : OTF2_UNDEFINED_STRING;
        OTF2_GlobalDefWriter_WriteRegion(
            out->writer, numbers->first_region + next++, name, name, function,
            ebs_acc_is_transfer(operation->kind) ? OTF2_REGION_ROLE_DATA_TRANSFER
                                                 : OTF2_REGION_ROLE_CODE,
            OTF2_PARADIGM_OPENACC, OTF2_REGION_FLAG_NONE, file, operation->line, 0);
    }
    if (out->layout->style != OTF2_CALLING_CONTEXTS) return;
    for (uint32_t i = 1; i < numbers->contexts.count; i++) {
        const struct trie_node *node = &numbers->contexts.nodes[i];
        OTF2_GlobalDefWriter_WriteCallingContext(
            out->writer, numbers->first_context + i - 1, numbers->first_region + node->label,
            OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
            node->parent ? numbers->first_context + node->parent - 1
                         : OTF2_UNDEFINED_CALLING_CONTEXT);
    }
}

void otf2_write_acc_definitions(struct definitions *out) {
    const struct otf2_layout *layout = out->layout;
    g_autofree struct acc_layout *numbers = g_steal_pointer(&out->layout->acc_layout);
    if (!numbers) return;
    for (size_t i = 0; i < layout->acc->threads->len; i++) {
        const struct thread *thread =
            g_array_index(layout->acc->threads, struct acc_thread, i).thread;
        g_autofree char *name = g_strdup_printf("thread %u OpenACC", thread->tid);
        OTF2_GlobalDefWriter_WriteLocation(
            out->writer, numbers->first_location + i, otf2_string(out, name),
            OTF2_LOCATION_TYPE_CPU_THREAD, numbers->events[i],
            layout->locations[thread - layout->profile->threads].group);
    }
    define_regions(out, numbers);
    if (!layout->gpu) otf2_define_bytes(out);
    string_table_clear(&numbers->labels);
    trie_clear(&numbers->contexts);
    g_free(numbers->region_of_operation);
}
