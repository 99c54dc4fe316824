#include "runtime/wrappers/openmp_runtime.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "runtime/system/library.h"
#include "runtime/system/system.h"
#include "runtime/system/text.h"
#include "runtime/unwind/rule.h"
#include "runtime/wrappers/wrap.h"

struct binding {
    struct binding *next;
    struct byte_range module;
    _Atomic unsigned unloads;
    struct openmp_runtime runtime;
};

/* One that the program started with comes first in every module's search. */
static struct openmp_runtime initial;
static struct binding *_Atomic bindings;

/* A plug-in may have brought us along. Its runtime is then not everyone's, and dlclose passes us
 * by. */
static bool came_late;

/* Only in libgomp itself: a tool that wraps the locks, or that another runtime tells of them, must
 * see the calls that the program makes. */
static void *trial_beside(const void *set_lock, const char *name) {
    const struct link_map *module = module_place_of(set_lock).module;
    bool is_libgomp = module && module_definition(module, "GOMP_PLUGIN_malloc");
    return is_libgomp ? module_definition(module, name) : NULL;
}

static void fill_trials(struct openmp_runtime *runtime) {
#define FIND_TRIAL(name, version, trial) runtime->trial = trial_beside(runtime->name, #trial);
    GOMP_LOCKS(FIND_TRIAL)
}

static bool fill_by_loader(struct openmp_runtime *runtime, void *library) {
#define FIND(name, ...) runtime->name = library_symbol(library, #name);
    GOMP_REGIONS(FIND)
    GOMP_WAITS(FIND)
    GOMP_LOCKS(FIND)
    fill_trials(runtime);
    return runtime->GOMP_barrier;
}

static void fill_from_tables(struct openmp_runtime *runtime, const struct link_map *module) {
#define TAKE(name, ...) runtime->name = module_definition(module, #name);
    GOMP_REGIONS(TAKE)
    GOMP_WAITS(TAKE)
    GOMP_LOCKS(TAKE)
    fill_trials(runtime);
}

static __attribute__((constructor)) void find_initial_runtime(void) {
    came_late = libc_comes_first();
    if (!came_late && next_definition("GOMP_barrier")) fill_by_loader(&initial, RTLD_NEXT);
}

static bool is_runtime(const struct link_map *module) {
    return module && module != own_module() && module_definition(module, "GOMP_barrier");
}

struct changes {
    unsigned loads, unloads;
};

/* These three run under dl_iterate_phdr(), which keeps the modules in place. */
static int count_changes(struct dl_phdr_info *info, size_t size, void *counts) {
    (void)size;
    *(struct changes *)counts = (struct changes){info->dlpi_adds, info->dlpi_subs};
    return 1;
}

static int find_sole_runtime(struct dl_phdr_info *info, size_t size, void *sole) {
    (void)info, (void)size;
    unsigned count = 0;
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next)
        if (is_runtime(module)) *(const struct link_map **)sole = count++ ? NULL : module;
    return 1;
}

/* The first module that is bound to our wrapper of that name. */
static int find_importer(struct dl_phdr_info *info, size_t size, void *data) {
    (void)info, (void)size;
    struct import *wanted = data;
    for (const struct link_map *module = _r_debug.r_map; module && !wanted->slot;
         module = module->l_next)
        for (struct import import = {0}; !wanted->slot && next_import(&import, module);)
            if (strcmp(import.name, wanted->name) == 0 && is_runtime_code((uintptr_t)*import.slot))
                wanted->slot = import.slot;
    return 1;
}

static bool fill_from_needs(struct openmp_runtime *runtime, const struct link_map *module) {
    void *library = dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD);
    bool found = library && fill_by_loader(runtime, library);
    int (*real_dlclose)(void *) = next_definition("dlclose");
    if (library) real_dlclose(library);
    return found;
}

/* The loader is asked last: a worker would wait for ever for a region's opener that is inside
 * dlopen. */
static void find_runtime(struct openmp_runtime *runtime, const struct link_map *module) {
    const struct link_map *target = is_runtime(module) ? module : NULL;
    bool uses_openmp = !module;
    for (struct import import = {0}; module && !target && next_import(&import, module);) {
        if (!after_prefix(import.name, "GOMP_") && !after_prefix(import.name, "omp_")) continue;
        uses_openmp = true;
        const struct link_map *bound = module_place_of(*import.slot).module;
        if (is_runtime(bound)) target = bound;
    }
    if (!target && !uses_openmp) return;
    if (!target) dl_iterate_phdr(find_sole_runtime, &target);
    if (target) {
        fill_from_tables(runtime, target);
        return;
    }
    if (!came_late && fill_by_loader(runtime, RTLD_NEXT)) return;
    if (!module || !fill_from_needs(runtime, module)) fill_by_loader(runtime, RTLD_NEXT);
}

static struct binding *remember(const struct binding *found, struct binding *outdated) {
    if (outdated && memcmp(&outdated->module, &found->module, sizeof found->module) == 0 &&
        memcmp(&outdated->runtime, &found->runtime, sizeof found->runtime) == 0) {
        outdated->unloads = found->unloads;
        return outdated;
    }
    struct binding *binding = map_anonymous(sizeof *binding);
    if (!binding) return NULL;
    *binding = *found;
    binding->next = bindings;
    while (!atomic_compare_exchange_weak(&bindings, &binding->next, binding)) continue;
    return binding;
}

const struct openmp_runtime *openmp_runtime_of(const void *code) {
    if (initial.GOMP_barrier) return &initial;
    struct changes changes = {.unloads = dlclose_calls};
    if (came_late) dl_iterate_phdr(count_changes, &changes);
    uintptr_t address = (uintptr_t)code;
    struct binding *binding = bindings;
    while (binding && (address < binding->module.start || address >= binding->module.end))
        binding = binding->next;
    if (!binding || binding->unloads != changes.unloads) {
        int saved_errno = errno;
        struct module_place place = module_place_of(code);
        struct binding found = {.module = place.range, .unloads = changes.unloads};
        find_runtime(&found.runtime, place.module);
        errno = saved_errno;
        binding = remember(&found, binding);
    }
    return binding && binding->runtime.GOMP_barrier ? &binding->runtime : NULL;
}

const struct openmp_runtime *openmp_runtime_for(const char *name) {
    static THREAD_LOCAL struct import last;
    static THREAD_LOCAL unsigned last_changes;
    struct changes changes = {0};
    dl_iterate_phdr(count_changes, &changes);
    if (last.name != name || !last.slot || last_changes != changes.loads + changes.unloads) {
        last = (struct import){.name = name};
        last_changes = changes.loads + changes.unloads;
        dl_iterate_phdr(find_importer, &last);
    }
    return openmp_runtime_of(last.slot); /* in no module, it has the program's */
}
