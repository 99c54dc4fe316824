#include "runtime/wrappers/openmp_runtime.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

#include "runtime/system/library.h"
#include "runtime/system/system.h"
#include "runtime/system/text.h"
#include "runtime/unwind/cursor.h"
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

static bool fill(struct openmp_runtime *runtime, void *library) {
#define FIND(name, ...) runtime->name = library_symbol(library, #name);
    GOMP_REGIONS(FIND)
    GOMP_WAITS(FIND)
    return runtime->GOMP_barrier;
}

static __attribute__((constructor)) void find_initial_runtime(void) {
    if (next_definition("GOMP_barrier")) fill(&initial, RTLD_NEXT);
}

/* The module to which the loader has bound an OpenMP call that we do not wrap, if any. */
static const struct link_map *bound_runtime(const struct link_map *module, long table, long size) {
    const Elf64_Rela *relocations = dynamic_table(module, table);
    const Elf64_Sym *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    for (size_t i = 0, count = dynamic_value(module, size) / sizeof *relocations; i < count; i++) {
        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        if (!after_prefix(name, "GOMP_") && !after_prefix(name, "omp_")) continue;
        const struct link_map *target =
            module_at(*(void **)(module->l_addr + relocations[i].r_offset));
        if (target && target != module && target != module_at(&initial)) return target;
    }
    return NULL;
}

static bool fill_from(struct openmp_runtime *runtime, const struct link_map *module) {
    void *library = dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD);
    bool found = library && fill(runtime, library);
    int (*real_dlclose)(void *) = next_definition("dlclose");
    if (library) real_dlclose(library);
    return found;
}

/* Failing a call that is already bound, does as the loader would now. */
static bool find_runtime(struct openmp_runtime *runtime, const void *code) {
    const struct link_map *module = module_at(code);
    if (!module) return fill(runtime, RTLD_NEXT);
    if (fill_from(runtime, module) && module_at(runtime->GOMP_barrier) == module) return true;
    const struct link_map *target = bound_runtime(module, DT_JMPREL, DT_PLTRELSZ);
    if (!target) target = bound_runtime(module, DT_RELA, DT_RELASZ);
    return (target && fill_from(runtime, target)) || fill(runtime, RTLD_NEXT) ||
           fill_from(runtime, module);
}

static int find_segment(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    struct byte_range *range = data;
    for (const Elf64_Phdr *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || range->start - start >= segment->p_memsz) continue;
        *range = (struct byte_range){start, start + segment->p_memsz};
        return 1;
    }
    return 0;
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
    uintptr_t address = (uintptr_t)code;
    struct binding *binding = bindings;
    while (binding && (address < binding->module.start || address >= binding->module.end))
        binding = binding->next;
    if (!binding || binding->unloads != dlclose_calls) {
        struct binding found = {.module = {address, address + 1}, .unloads = dlclose_calls};
        int saved_errno = errno;
        dl_iterate_phdr(find_segment, &found.module);
        find_runtime(&found.runtime, code);
        errno = saved_errno;
        binding = remember(&found, binding);
    }
    return binding && binding->runtime.GOMP_barrier ? &binding->runtime : NULL;
}

static int find_barrier(struct dl_phdr_info *module, size_t size, void *found) {
    (void)module, (void)size;
    *(void **)found = next_definition("GOMP_barrier");
    return 1;
}

const struct openmp_runtime *openmp_any_runtime(void) {
    void *barrier = NULL;
    dl_iterate_phdr(find_barrier, &barrier); /* for its lock */
    return barrier ? openmp_runtime_of(barrier) : NULL;
}
