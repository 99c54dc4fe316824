/* The stubs through which a module calls other modules, on x86-64 and aarch64. */
#ifndef EBS_SYMBOLS_PLT_H
#define EBS_SYMBOLS_PLT_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct plt_target {
    const char *symbol; /* lives as long as the ELF file; NULL if `resolver` chooses the target */
    uint64_t resolver;
};

struct plt;

struct plt *plt_read(Elf *elf);
void plt_free(struct plt *plt);

/* What the stub at `address` calls, or NULL if there is none. */
const struct plt_target *plt_find(const struct plt *plt, uint64_t address);

#endif
