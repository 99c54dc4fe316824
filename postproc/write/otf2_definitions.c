#include "postproc/write/otf2_definitions.h"

#include "postproc/gpu/gpu_otf2.h"
#include "postproc/openacc/acc_otf2.h"
#include "postproc/probes/otf2_metrics.h"
#include "postproc/support/arrays.h"

#include <inttypes.h>

enum { MAX_STRING_BYTES = 64 << 10, MACHINE_NODE = 0 };

static void label_contexts(struct otf2_layout *layout, const struct place_rules *rules) {
    const struct names *names = &layout->profile->names;
    g_autofree uint32_t *labels = NEW_ARRAY(uint32_t, names->frames->len);
    for (size_t i = 0; i < names->frames->len; i++) {
        const struct frame *frame = names_frame(names, i);
        const struct function *function = names_function(names, frame->function);
        struct place place = place_of(rules, frame, function);
        uint32_t source = TRIE_ROOT;
        if (place.line)
            source = trie_child(&layout->sources, string_table_add(&layout->strings, place.file),
                                place.line);
        labels[i] = function->mark == MARK_LIMITED
                        ? NO_LABEL
                        : trie_child(&layout->contexts, frame->function, source);
    }
    call_tree_by_label(&layout->tree, layout->profile, labels, layout->contexts.count);
}

void otf2_layout_init(struct otf2_layout *layout, const struct profile *profile,
                      const struct place_rules *rules, enum otf2_style style) {
    *layout = (struct otf2_layout){
        .profile = profile,
        .style = style,
        .root_region = profile->names.functions->len,
        .locations = NEW_ARRAY(struct location_summary, profile->thread_count),
        .gpu_locations = g_array_new(FALSE, FALSE, sizeof(struct gpu_location)),
    };
    string_table_init(&layout->strings);
    string_table_add(&layout->strings, OTF2_CREATOR);
    trie_init(&layout->sources);
    trie_init(&layout->contexts);
    if (style == OTF2_CALLING_CONTEXTS)
        label_contexts(layout, rules);
    else
        call_tree_by_function(&layout->tree, profile);
}

void otf2_layout_clear(struct otf2_layout *layout) {
    call_tree_clear(&layout->tree);
    g_free(layout->locations);
    g_array_unref(layout->gpu_locations);
    string_table_clear(&layout->strings);
    trie_clear(&layout->sources);
    trie_clear(&layout->contexts);
}

uint64_t otf2_definition_chunk(const struct otf2_layout *layout) {
    uint64_t largest_group = (sizeof(uint64_t) + 1) * layout->root_region;
    return MIN(OTF2_CHUNK_SIZE_MIN + largest_group, OTF2_CHUNK_SIZE_MAX);
}

OTF2_StringRef otf2_string(struct definitions *out, const char *content) {
    struct string_table *strings = &out->layout->strings;
    uint32_t number = string_table_add(strings, content);
    for (; out->strings_written < strings->strings->len; out->strings_written++) {
        g_autoptr(GString) text = g_string_new(NULL);
        append_text(text, strings->strings->pdata[out->strings_written], "");
        shorten_text(text, 0, MAX_STRING_BYTES);
        OTF2_GlobalDefWriter_WriteString(out->writer, out->strings_written, text->str);
    }
    return number;
}

static void write_clock(struct definitions *out) {
    uint64_t first_us = UINT64_MAX, last_us = 0;
    size_t threads = out->layout->profile->thread_count;
    const GArray *others = out->layout->gpu_locations;
    for (size_t i = 0; i < threads + others->len; i++) {
        const struct location_summary *location =
            i < threads ? &out->layout->locations[i]
                        : &g_array_index(others, struct gpu_location, i - threads).summary;
        if (!location->events) continue;
        first_us = MIN(first_us, location->first_us);
        last_us = MAX(last_us, location->last_us);
    }
    first_us = MIN(first_us, last_us);
    OTF2_GlobalDefWriter_WriteClockProperties(out->writer, G_USEC_PER_SEC, first_us,
                                              last_us - first_us, first_us * 1000);
}

static OTF2_SystemTreeNodeRef host_node(struct definitions *out, struct string_table *hosts,
                                        const struct process *process) {
    const char *host = def_value(&process->def, "host", "unknown");
    uint32_t known = hosts->strings->len;
    OTF2_SystemTreeNodeRef node = MACHINE_NODE + 1 + string_table_add(hosts, host);
    if (hosts->strings->len > known) {
        OTF2_StringRef name = otf2_string(out, host);
        OTF2_GlobalDefWriter_WriteSystemTreeNode(out->writer, node, name, otf2_string(out, "node"),
                                                 MACHINE_NODE);
        OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(out->writer, node,
                                                       OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    }
    return node;
}

static char *name_process(const struct process *process) {
    GString *name = g_string_new(NULL);
    if (process->def.has_rank) g_string_printf(name, "rank %" PRIu64 ": ", process->def.rank);
    g_string_append_printf(name, "%s, pid %u",
                           base_name(def_value(&process->def, "executable", "unknown")),
                           process->pid);
    if (process->cid) g_string_append_printf(name, ".%u", process->cid);
    return g_string_free(name, FALSE);
}

static void write_locations(struct definitions *out) {
    const struct profile *profile = out->layout->profile;
    OTF2_StringRef machine = otf2_string(out, "machine");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(out->writer, MACHINE_NODE, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(out->writer, MACHINE_NODE,
                                                   OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    struct string_table hosts;
    string_table_init(&hosts);
    OTF2_LocationGroupRef groups = 0;
    for (size_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        struct location_summary *location = &out->layout->locations[i];
        location->host = host_node(out, &hosts, thread->process);
        if (i == 0 || thread->process != thread[-1].process) {
            g_autofree char *name = name_process(thread->process);
            OTF2_GlobalDefWriter_WriteLocationGroup(out->writer, groups++, otf2_string(out, name),
                                                    OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                    location->host, OTF2_UNDEFINED_LOCATION_GROUP);
        }
        location->group = groups - 1;
        g_autofree char *name = g_strdup_printf("thread %u", thread->tid);
        OTF2_GlobalDefWriter_WriteLocation(out->writer, i, otf2_string(out, name),
                                           OTF2_LOCATION_TYPE_CPU_THREAD, location->events,
                                           location->group);
    }
    string_table_clear(&hosts);
}

static void write_region(struct definitions *out, OTF2_RegionRef region,
                         const struct function *function) {
    bool is_timer = function->mark == MARK_TIMER;
    OTF2_StringRef name =
        otf2_string(out, is_timer ? bare_timer_name(function->name) : function->name);
    OTF2_StringRef file = function->file ? otf2_string(out, function->file) : OTF2_UNDEFINED_STRING;
    OTF2_GlobalDefWriter_WriteRegion(out->writer, region, name, name, otf2_string(out, ""),
                                     is_timer ? OTF2_REGION_ROLE_CODE
                                     : function->module == MODULE_MARKS
                                         ? OTF2_REGION_ROLE_ARTIFICIAL
                                         : OTF2_REGION_ROLE_FUNCTION,
                                     is_timer ? OTF2_PARADIGM_USER : OTF2_PARADIGM_SAMPLING,
                                     OTF2_REGION_FLAG_NONE, file, function->line, 0);
}

/* Functions are in order of module, and each module's are a group. */
static void write_regions(struct definitions *out) {
    const struct profile *profile = out->layout->profile;
    OTF2_RegionRef count = out->layout->root_region;
    g_autofree uint64_t *members = NEW_ARRAY(uint64_t, count);
    for (OTF2_RegionRef i = 0; i < count; i++) {
        write_region(out, i, names_function(&profile->names, i));
        members[i] = i;
    }
    write_region(out, count, &(struct function){.name = ROOT_TIMER, .module = MODULE_MARKS});

    OTF2_GroupRef group = 0;
    for (OTF2_RegionRef first = 0, end = 0; first < count; first = end) {
        uint32_t module = names_function(&profile->names, first)->module;
        while (end < count && names_function(&profile->names, end)->module == module) end++;
        const char *name = base_name(modules_get(&profile->run->modules, module)->path);
        OTF2_GlobalDefWriter_WriteGroup(out->writer, group++, otf2_string(out, name),
                                        OTF2_GROUP_TYPE_REGIONS, OTF2_PARADIGM_SAMPLING,
                                        OTF2_GROUP_FLAG_NONE, end - first, members + first);
    }
}

static void write_contexts(struct definitions *out) {
    const struct otf2_layout *layout = out->layout;
    const struct run *run = layout->profile->run;
    OTF2_GlobalDefWriter_WriteInterruptGenerator(
        out->writer, INTERRUPT_GENERATOR,
        otf2_string(out, def_value(run->def, "source", "unknown")),
        run->counts_events ? OTF2_INTERRUPT_GENERATOR_MODE_COUNT
                           : OTF2_INTERRUPT_GENERATOR_MODE_TIME,
        OTF2_BASE_DECIMAL, run->counts_events ? 0 : -6,
        profile_units(layout->profile, run_period(run)));
    for (uint32_t i = 1; i < layout->sources.count; i++)
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(
            out->writer, i - 1, layout->sources.nodes[i].parent, layout->sources.nodes[i].label);

    OTF2_GlobalDefWriter_WriteCallingContext(out->writer, 0, layout->root_region,
                                             OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
                                             OTF2_UNDEFINED_CALLING_CONTEXT);
    for (uint32_t i = 1; i < layout->tree.count; i++) {
        const struct call_node *node = &layout->tree.nodes[i];
        const struct trie_node *pair = &layout->contexts.nodes[node->label];
        OTF2_GlobalDefWriter_WriteCallingContext(
            out->writer, i, pair->parent,
            pair->label ? pair->label - 1 : OTF2_UNDEFINED_SOURCE_CODE_LOCATION, node->parent);
    }
}

void otf2_write_definitions(OTF2_GlobalDefWriter *writer, struct otf2_layout *layout) {
    struct definitions out = {.writer = writer, .layout = layout};
    write_clock(&out);
    write_locations(&out);
    write_regions(&out);
    otf2_define_metrics(&out);
    if (layout->style == OTF2_CALLING_CONTEXTS) write_contexts(&out);
    otf2_write_gpu_definitions(&out);
    otf2_write_acc_definitions(&out);
}
