#include "runtime/process/modules.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/process/loaded_elf.h"
#include "runtime/process/memory_map.h"
#include "runtime/system/system.h"
#include "runtime/trace/process_files.h"

enum { MAX_MODULES = 8192 };

/* A slot's version counts through these, so that a reader can tell that its copy is whole. Threads
 * that miss the same module together may each add it, which does no harm. */
enum { SLOT_FREE, SLOT_FILLING, SLOT_LIVE, SLOT_RETIRING, SLOT_STATES };

static struct slot {
    _Atomic uint32_t version;
    struct module module;
} slots[MAX_MODULES];
static _Atomic unsigned slots_used;

_Atomic uint32_t module_epoch;
_Atomic int unloads_under_way;

static bool advance(struct slot *slot, uint32_t version) {
    return atomic_compare_exchange_strong(&slot->version, &version, version + 1);
}

/* Returns the slot's state, after retiring a module that is gone. */
static unsigned examine(struct slot *slot, struct module *module) {
    for (;;) {
        uint32_t version = slot->version;
        *module = slot->module;
        atomic_thread_fence(memory_order_acquire);
        if (slot->version != version) continue;
        if (version % SLOT_STATES != SLOT_LIVE ||
            word_equals(module->witness_address, module->witness))
            return version % SLOT_STATES;
        if (!advance(slot, version)) continue;
        TEXT_BUFFER(line, 64);
        text_add(&line, "unload %u %lx\n", ++module_epoch, module->code.start);
        process_files_append("map", &line);
        slot->version++;
        return SLOT_FREE;
    }
}

void modules_check(void) {
    struct module module;
    for (unsigned i = 0; i < slots_used; i++) examine(&slots[i], &module);
}

static bool covers(const struct module *module, uintptr_t address) {
    return address >= module->code.start && address < module->code.end;
}

static bool overlaps(const struct module *module, struct byte_range range) {
    return range.start < module->code.end && module->code.start < range.end;
}

static struct slot *claim_slot(void) {
    for (unsigned i = 0; i < MAX_MODULES; i++) {
        uint32_t version = slots[i].version;
        if (version % SLOT_STATES != SLOT_FREE || !advance(&slots[i], version)) continue;
        for (unsigned used = slots_used;
             used <= i && !atomic_compare_exchange_weak(&slots_used, &used, i + 1);)
            continue;
        return &slots[i];
    }
    return NULL;
}

static __attribute__((noinline)) bool
record(const struct module *module, const struct mapping *mapping, const struct loaded_elf *elf) {
    TEXT_BUFFER(line, PATH_MAX + 512);
    text_add(&line, "module %u %lu %lx %lx %lx ", module_epoch, monotonic_ns() / NS_PER_US,
             module->code.start, module->code.end, elf ? elf->bias : 0);
    if (elf && elf->build_id.end > elf->build_id.start) {
        for (const uint8_t *at = (void *)elf->build_id.start; at < (uint8_t *)elf->build_id.end;
             at++)
            text_add(&line, "%lx%lx", *at / 16UL, *at % 16UL);
    } else {
        text_add(&line, "-");
    }
    struct stat file = {0};
    if (elf && !mapping->deleted && *mapping->path == '/')
        SYS(newfstatat, AT_FDCWD, mapping->path, &file, 0);
    text_add(&line, " %lu %lu ", (uint64_t)file.st_size, timespec_ns(file.st_mtim));
    text_end_line(&line, elf ? mapping->path : "[anon]");
    return process_files_append("map", &line);
}

enum search_result { FOUND, UNKNOWN, CHANGING };

/* Also retires all that is stale in `range`, which holds the address. */
static enum search_result search(uintptr_t address, struct byte_range range,
                                 struct module *module) {
    enum search_result result = UNKNOWN;
    for (unsigned i = 0; i < slots_used; i++) {
        struct module candidate;
        if (!overlaps(&slots[i].module, range)) continue;
        unsigned state = examine(&slots[i], &candidate);
        if (state == SLOT_RETIRING) return CHANGING;
        if (state != SLOT_LIVE || !covers(&candidate, address)) continue;
        *module = candidate;
        result = FOUND;
    }
    return result;
}

static __attribute__((noinline)) bool discover(uintptr_t address, struct module *module) {
    struct mapping mapping;
    if (!word_is_readable(address & ~(uintptr_t)3) || !memory_map_find_code(address, &mapping))
        return false;
    struct loaded_elf elf;
    bool is_elf = loaded_elf_read(&mapping, &elf);
    *module =
        is_elf ? (struct module){elf.code, elf.tables, elf.witness_address, 0, *mapping.path == '['}
               : (struct module){.code = mapping.range, .witness_address = mapping.range.start};
    if (!covers(module, address) || !word_is_readable(module->witness_address)) return false;
    module->witness = *(const uint32_t *)module->witness_address;
    /* The map file must lose what was here before it gains this. */
    enum search_result meanwhile = search(address, module->code, module);
    if (meanwhile != UNKNOWN) return meanwhile == FOUND;

    struct slot *slot = claim_slot();
    if (!slot) return false;
    bool recorded = record(module, &mapping, is_elf ? &elf : NULL);
    slot->module = *module;
    slot->version += recorded ? SLOT_LIVE - SLOT_FILLING : SLOT_STATES - SLOT_FILLING;
    return recorded;
}

bool modules_find(uintptr_t address, struct module *module) {
    enum search_result result = search(address, (struct byte_range){address, address + 1}, module);
    return result == UNKNOWN ? discover(address, module) : result == FOUND;
}

void modules_after_fork(void) {
    for (unsigned i = 0; i < slots_used; i++) slots[i].version = SLOT_FREE;
    slots_used = 0;
    unloads_under_way = 0;
    module_epoch++;
}
