/* What an ELF file's headers, as they lie in memory, say of one of its executable mappings. */
#ifndef EBS_LOADED_ELF_H
#define EBS_LOADED_ELF_H

#include "runtime/process/memory_map.h"
#include "runtime/unwind/cfi.h"

struct loaded_elf {
    uintptr_t bias;
    struct byte_range code, build_id;
    struct cfi_tables tables;
    uintptr_t witness_address; /* of a constant word that other files are unlikely to share */
};

/* Fails if the mapping is no segment of a loaded ELF file. Signal-safe. */
bool loaded_elf_read(const struct mapping *mapping, struct loaded_elf *elf);

#endif
