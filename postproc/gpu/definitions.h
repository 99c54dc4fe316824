/* The lines of a def file that the GPU's records refer to. */
#ifndef EBS_GPU_DEFINITIONS_H
#define EBS_GPU_DEFINITIONS_H

#include "postproc/gpu/table.h"

enum definition_kind { DEFINED_NAME, DEFINED_FUNCTION, DEFINED_DEVICE, DEFINED_METRIC };

/* The user did not ask for an aid, which only helps to tell what bounds a kernel. */
enum metric_role { ROLE_METRIC, ROLE_EVENT, ROLE_AID };

struct definition {
    const char *name;
    uint64_t cubin, symbol_index; /* of a function */
    uint64_t multiprocessors;     /* of a device */
    const char *description;      /* of a metric, as is the next */
    enum metric_role role;
};

struct gpu_definitions {
    struct table table;
    GStringChunk *strings;
    uint64_t period;       /* in cycles; 0 without sampling */
    uint64_t launch_limit; /* 0 without counters */
};

void gpu_definitions_read(struct gpu_definitions *definitions, const char *path);
void gpu_definitions_clear(struct gpu_definitions *definitions);

/* One that the file lacks is named "[unknown]". */
const struct definition *gpu_definition(const struct gpu_definitions *definitions,
                                        enum definition_kind kind, uint64_t number);

#endif
