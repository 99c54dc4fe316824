#include "postproc/gpu/launch_paths.h"

#include "postproc/support/arrays.h"

#include <string.h>

static const char *const CUDA_MODULES[] = {"libcuda.so", "libcudart.so", "libcupti.so",
                                           "libebs-cuda.so", NULL};

/* nvcc's stubs, and the runtime library where it is linked statically. */
static const char *const CUDA_FUNCTIONS[] = {"__device_stub_",  "__wrapper__device_stub_",
                                             "__cudaLaunch",    "cudaLaunch",
                                             "cudaGraphLaunch", "cudaMemcpy",
                                             "cudaMemset",      NULL};

uint32_t add_gpu_frame(struct names *names, const char *name, const char *file, uint32_t line) {
    struct function function = {.name = g_string_chunk_insert_const(names->strings, name),
                                .module = MODULE_MARKS,
                                .mark = file ? MARK_NONE : MARK_GPU,
                                .named = true};
    struct frame frame = {.function = names->functions->len, .line = line, .file = file};
    g_array_append_val(names->functions, function);
    g_array_append_val(names->frames, frame);
    return names->frames->len - 1;
}

void launch_paths_resolve(struct gpu_profile *gpu, struct trie *sites) {
    FOR_EACH(struct gpu_trace, trace, gpu->traces) {
        const struct trie_node *nodes = trace->stacks.nodes;
        g_autofree uint32_t *merged = NEW_ARRAY(uint32_t, trace->stacks.count);
        for (uint32_t i = 1; i < trace->stacks.count; i++)
            merged[i] = trie_child(sites, merged[nodes[i].parent], nodes[i].label);
        FOR_EACH(struct trace_work, work, trace->work.rows) work->stack = merged[work->stack];
    }
    names_resolve(&gpu->names, sites, &gpu->cpu->run->modules);
}

static const struct function *function_of(const struct gpu_profile *gpu, uint32_t frame) {
    return names_function(&gpu->names, names_frame(&gpu->names, frame)->function);
}

static bool is_cudas(const struct gpu_profile *gpu, const struct function *function) {
    const char *module = modules_get(&gpu->cpu->run->modules, function->module)->path;
    return has_any_prefix(base_name(module), CUDA_MODULES) ||
           has_any_prefix(function->name, CUDA_FUNCTIONS);
}

/* A kernel has a stub of its own name on the host; inlined, it lacks its scope and parameters. */
static bool is_stub_of(const char *kernel, const char *function) {
    const char *found = strstr(kernel, function);
    if (!found || (found > kernel && found[-1] != ':')) return false;
    return found[strlen(function)] == '(' || !found[strlen(function)];
}

static uint32_t without_stub(const struct gpu_profile *gpu, uint32_t path, const char *kernel) {
    const struct trie_node *last = &gpu->stacks.nodes[path];
    return path != TRIE_ROOT && is_stub_of(kernel, function_of(gpu, last->label)->name)
               ? last->parent
               : path;
}

uint32_t launch_path(struct gpu_profile *gpu, const struct trie *sites, uint32_t stack,
                     const struct activity *activity) {
    uint32_t nodes[EBS_MAX_DEPTH], depth = 0, path = TRIE_ROOT;
    for (; stack != TRIE_ROOT; stack = sites->nodes[stack].parent) nodes[depth++] = stack;
    while (depth > 0) {
        struct frame_span span = gpu->names.span_of_stack[nodes[--depth]];
        for (uint32_t frame = span.first; frame < span.first + span.count; frame++) {
            if (is_cudas(gpu, function_of(gpu, frame)))
                return without_stub(gpu, path, activity->name);
            path = trie_child(&gpu->stacks, path, frame);
        }
    }
    return path;
}
