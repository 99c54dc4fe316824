#include "postproc/gpu/gpu_profile.h"

#include "postproc/gpu/launch_paths.h"
#include "postproc/gpu/stalls.h"
#include "postproc/support/messages.h"
#include "postproc/support/parallel.h"
#include "postproc/symbols/cubin.h"
#include "postproc/symbols/demangle.h"
#include "postproc/tree/selection.h"

#include <inttypes.h>

static const char *const COPY_NAMES[] = {
    [EBS_GPU_DIRECTION_UNKNOWN] = "[copy]",
    [EBS_GPU_HOST_TO_DEVICE] = "[copy to device]",
    [EBS_GPU_DEVICE_TO_HOST] = "[copy to host]",
    [EBS_GPU_WITHIN_DEVICE] = "[copy within device]",
    [EBS_GPU_BETWEEN_DEVICES] = "[copy between devices]",
    [EBS_GPU_HOST_TO_HOST] = "[copy within host]",
};

/* A function that has samples. */
struct code {
    uint32_t activity;
    struct cubin *cubin;
    uint64_t start; /* 0 without lines */
};

static bool has_gpu_file(const struct process *process) {
    return g_array_index(process->tids, unsigned, process->tids->len - 1) == EBS_GPU_THREAD;
}

static void read_trace(size_t index, unsigned worker G_GNUC_UNUSED, void *data) {
    const struct gpu_profile *gpu = data;
    gpu_trace_read(&g_array_index(gpu->traces, struct gpu_trace, index), gpu->cpu);
}

static uint32_t add_activity(struct gpu_profile *gpu, const char *name, bool is_kernel) {
    g_autoptr(GString) text = g_string_new(is_kernel ? NULL : name);
    if (is_kernel) demangle(text, name);
    uint32_t number = string_table_add(&gpu->activity_names, text->str);
    struct activity activity = {.name = gpu->activity_names.strings->pdata[number],
                                .is_kernel = is_kernel};
    if (number == gpu->activities->len) g_array_append_val(gpu->activities, activity);
    return number;
}

static uint32_t activity_of(struct gpu_profile *gpu, const struct gpu_trace *trace,
                            const struct trace_work *work) {
    if (work->type == EBS_RECORD_GPU_KERNEL)
        return add_activity(
            gpu, gpu_definition(&trace->definitions, DEFINED_NAME, work->detail)->name, true);
    if (work->type == EBS_RECORD_GPU_MEMSET) return add_activity(gpu, "[memset]", false);
    return add_activity(gpu, COPY_NAMES[work->detail < G_N_ELEMENTS(COPY_NAMES) ? work->detail : 0],
                        false);
}

static struct device *device_of(struct gpu_profile *gpu, const struct gpu_trace *trace,
                                uint32_t number) {
    struct device *device = TABLE_ROW(&gpu->devices, struct device, number, (uintptr_t)trace,
                                      .trace = trace, .number = number);
    if (!device->launches.rows) {
        table_init(&device->launches, sizeof(struct launches));
        table_init(&device->stalls, sizeof(struct stalls));
    }
    return device;
}

static void add_work(struct gpu_profile *gpu, struct gpu_trace *trace, const struct trie *sites) {
    FOR_EACH(struct trace_work, work, trace->work.rows) {
        uint32_t number = work->activity = activity_of(gpu, trace, work);
        struct activity *activity = gpu_activity(gpu, number);
        uint32_t path = work->path = launch_path(gpu, sites, work->stack, activity);
        struct table *launches = &device_of(gpu, trace, work->device)->launches;
        work_add(
            &TABLE_ROW(launches, struct launches, number, path, .activity = number, .path = path)
                 ->work,
            work->work);
        work_add(&activity->work, work->work);
    }
}

static void close_cubin(void *cubin) { cubin_close(cubin); }

static struct cubin *open_cubin(GHashTable *cubins, const struct gpu_trace *trace,
                                uint64_t digest) {
    g_autofree char *name = g_strdup_printf(EBS_CUBIN_PREFIX "%" PRIx64, digest);
    g_autofree char *path = g_build_filename(trace->main_thread->process->directory, name, NULL);
    void *cubin = NULL;
    if (g_hash_table_lookup_extended(cubins, path, NULL, &cubin)) return cubin;
    const char *cause = NULL;
    if (!(cubin = cubin_open(path, &cause))) say("No GPU source lines from %s: %s.", path, cause);
    g_hash_table_insert(cubins, g_strdup(path), cubin);
    return cubin;
}

static struct code find_code(struct gpu_profile *gpu, GHashTable *cubins,
                             const struct gpu_trace *trace, uint32_t number) {
    const struct definition *function =
        gpu_definition(&trace->definitions, DEFINED_FUNCTION, number);
    struct code code = {.activity = add_activity(gpu, function->name, true)};
    if (function->cubin) code.cubin = open_cubin(cubins, trace, function->cubin);
    if (code.cubin) code.start = cubin_function(code.cubin, function->symbol_index, function->name);
    return code;
}

static uint32_t place_in(struct gpu_profile *gpu, const struct code *code, uint32_t offset) {
    struct code_place place = {.activity = code->activity, .line_or_offset = offset};
    uint32_t line = 0;
    const char *file = code->start ? cubin_line(code->cubin, code->start + offset, &line) : NULL;
    GQuark file_number = g_quark_from_string(file);
    if (file) place = (struct code_place){code->activity, g_quark_to_string(file_number), line, 0};
    return table_add(&gpu->places, place.activity,
                     (uint64_t)file_number << 32 | place.line_or_offset, &place);
}

static void add_samples(struct gpu_profile *gpu, const struct gpu_trace *trace,
                        GHashTable *cubins) {
    struct table codes;
    table_init(&codes, sizeof(struct code));
    FOR_EACH(const struct trace_samples, samples, trace->samples.rows) {
        const char *name =
            stall_name(gpu_definition(&trace->definitions, DEFINED_NAME, samples->reason)->name);
        if (!name || !samples->count) continue;
        size_t known = codes.rows->len;
        struct code *code = TABLE_ROW(&codes, struct code, 0, samples->function, 0);
        if (codes.rows->len > known) *code = find_code(gpu, cubins, trace, samples->function);

        uint32_t place = place_in(gpu, code, samples->offset);
        uint32_t reason = string_table_add(&gpu->reasons, name);
        struct table *stalls = &device_of(gpu, trace, samples->device)->stalls;
        TABLE_ROW(stalls, struct stalls, place, reason, code->activity, place, reason, 0)
            ->samples += samples->count;
        gpu_place(gpu, place)->samples += samples->count;
        gpu_activity(gpu, code->activity)->samples += samples->count;
        gpu->samples += samples->count;
    }
    table_clear(&codes);
}

static void merge_traces(struct gpu_profile *gpu) {
    g_autoptr(GHashTable) cubins =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_cubin);
    struct trie sites;
    trie_init(&sites);
    launch_paths_resolve(gpu, &sites);
    FOR_EACH(struct gpu_trace, trace, gpu->traces) {
        add_work(gpu, trace, &sites);
        add_samples(gpu, trace, cubins);
    }
    trie_clear(&sites);
}

struct gpu_profile *gpu_profile_read(const struct profile *cpu, bool keeps_times) {
    g_autoptr(GArray) traces = g_array_new(FALSE, FALSE, sizeof(struct gpu_trace));
    for (size_t i = 0; i < cpu->thread_count; i++) {
        const struct thread *thread = &cpu->threads[i];
        struct gpu_trace trace = {.main_thread = thread, .keeps_times = keeps_times};
        if ((i == 0 || thread->process != thread[-1].process) && has_gpu_file(thread->process))
            g_array_append_val(traces, trace);
    }
    if (!traces->len || (cpu->selection && cpu->selection->threads)) return NULL;

    struct gpu_profile *gpu = g_new(struct gpu_profile, 1);
    *gpu = (struct gpu_profile){.cpu = cpu,
                                .traces = g_array_ref(traces),
                                .activities = g_array_new(FALSE, FALSE, sizeof(struct activity))};
    table_init(&gpu->devices, sizeof(struct device));
    table_init(&gpu->places, sizeof(struct code_place));
    string_table_init(&gpu->activity_names);
    string_table_init(&gpu->reasons);
    trie_init(&gpu->stacks);
    parallel_for(traces->len, read_trace, gpu);
    merge_traces(gpu);
    return gpu;
}

void gpu_profile_free(struct gpu_profile *gpu) {
    if (!gpu) return;
    FOR_EACH(struct device, device, gpu->devices.rows) {
        table_clear(&device->launches);
        table_clear(&device->stalls);
    }
    FOR_EACH(struct gpu_trace, trace, gpu->traces) gpu_trace_clear(trace);
    g_array_unref(gpu->traces);
    g_array_unref(gpu->activities);
    table_clear(&gpu->devices);
    table_clear(&gpu->places);
    string_table_clear(&gpu->activity_names);
    string_table_clear(&gpu->reasons);
    trie_clear(&gpu->stacks);
    names_clear(&gpu->names);
    g_free(gpu);
}

void append_code_place(GString *text, const struct code_place *place) {
    if (place->file)
        g_string_append_printf(text, "%s:%u", base_name(place->file), place->line_or_offset);
    else
        g_string_append_printf(text, "+0x%x", place->line_or_offset);
}
