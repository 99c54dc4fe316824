/* What a map file says: which module held an address, and when. */
#ifndef EBS_MAP_FILE_H
#define EBS_MAP_FILE_H

#include "postproc/read/modules.h"

struct mapping {
    uint64_t start, end, bias;
    uint64_t first_epoch, end_epoch;
    uint64_t reach; /* the highest `end` of this mapping and all before it */
    uint32_t module;
    bool is_generated; /* then it holds only for the address asked, not for its neighbours */
};

/* Returns the struct mappings in order of address, and adds their modules to `modules`. Says what
 * is wrong with the file, and keeps what is readable. */
GArray *map_read(const char *path, struct modules *modules);

/* The mapping that held `address` in `epoch`, or NULL. */
const struct mapping *map_find(const GArray *map, uint64_t address, uint32_t epoch);

/* The site that stands for one of a stack's addresses. */
uint64_t map_site(const GArray *map, uint64_t address, uint32_t epoch);

#endif
