/* The lines of a def file that the GPU's records refer to. */
#ifndef EBS_GPU_DEFINITIONS_H
#define EBS_GPU_DEFINITIONS_H

#include "postproc/gpu/table.h"

enum definition_kind { DEFINED_NAME, DEFINED_FUNCTION, DEFINED_DEVICE };

struct definition {
    const char *name;
    uint64_t cubin, symbol_index; /* of a function */
    uint64_t multiprocessors;     /* of a device */
};

struct gpu_definitions {
    struct table table;
    GStringChunk *strings;
    uint64_t period; /* in cycles; 0 without sampling */
};

void gpu_definitions_read(struct gpu_definitions *definitions, const char *path);
void gpu_definitions_clear(struct gpu_definitions *definitions);

/* One that the file lacks is named "[unknown]". */
const struct definition *gpu_definition(const struct gpu_definitions *definitions,
                                        enum definition_kind kind, uint64_t number);

#endif
