/* The code that is loaded: found when a stack first touches it, and written to the map file.
 *
 * Nothing here asks the loader, whose lock a sample may have interrupted. All is signal-safe.
 */
#ifndef EBS_MODULES_H
#define EBS_MODULES_H

#include <stdatomic.h>

#include "runtime/unwind/cfi.h"

struct module {
    struct byte_range code;
    struct cfi_tables tables; /* empty for generated code */
    /* A word that tells this module from another at the same address. */
    uintptr_t witness_address;
    uint32_t witness;
    bool is_vdso;
};

bool modules_find(uintptr_t address, struct module *module);

/* Forgets the modules that are gone. */
void modules_check(void);

extern _Atomic uint32_t module_epoch;
extern _Atomic int unloads_under_way; /* count a dlclose here, and check before leaving it */

/* Changes when a module goes; what was known of any address then no longer holds. */
static inline uint32_t modules_epoch(void) {
    if (__builtin_expect(unloads_under_way, 0)) modules_check();
    return module_epoch;
}

/* The child has a map file of its own to fill. */
void modules_after_fork(void);

#endif
