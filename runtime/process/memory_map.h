/* /proc/self/maps, read in signal context. */
#ifndef EBS_MEMORY_MAP_H
#define EBS_MEMORY_MAP_H

#include <limits.h>

#include "runtime/unwind/cursor.h"

enum { MAX_FILE_STARTS = 4 };

struct mapping {
    struct byte_range range;
    uint64_t offset;
    bool deleted;
    /* The nearest readable mappings of the file's first page, from this one down. A small file has
     * several; one of them is the ELF header of this load. Unused ones are empty. */
    struct byte_range file_starts[MAX_FILE_STARTS];
    const char *path; /* in `line`; empty for anonymous memory */
    char line[PATH_MAX + 128];
};

/* Fails unless the address is mapped to be read and executed. For a short while, it goes on failing
 * in a mapping that was not. */
bool memory_map_find_code(uintptr_t address, struct mapping *mapping);

#endif
