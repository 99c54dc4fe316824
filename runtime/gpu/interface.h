/* What the runtime and a GPU plug-in know of each other. Both must be of one release. */
#ifndef EBS_GPU_INTERFACE_H
#define EBS_GPU_INTERFACE_H

#include "runtime/settings/launch.h"
#include "runtime/settings/settings.h"
#include "runtime/trace/format.h"

struct gpu_plugin {
    /* Whether a thread that starts there is the plug-in's or its libraries', and not the user's. */
    bool (*owns_code)(const void *address);

    /* Writes what is pending, before the process exits or calls exec. Signal-safe. */
    void (*suspend)(enum ebs_end_cause cause);
};

/* Any thread may call these. */
struct gpu_host {
    const char *version;
    const struct gpu_settings *settings;
    const struct launch *launch;

    /* Returns false if this process records no GPU data. `plugin` must last. */
    bool (*attach)(const struct gpu_plugin *plugin);

    /* Adds a record with the caller's stack to the calling thread's file. */
    void (*record_launch)(uint64_t correlation);

    /* Tells the user once, and the report too. */
    void (*warn)(const char *message);

    /* As in process_files.h. */
    void (*path)(struct text *path, const char *kind, unsigned thread_number);
    void (*link)(unsigned thread_number);
    bool (*append)(const char *kind, const struct text *lines);
    void (*complain)(long negated_error);
};

/* The runtime exports its struct gpu_host under this name. */
#define GPU_HOST_SYMBOL "ebs_gpu_host"

/* The CUDA plug-in, from the runtime's directory. */
#define GPU_CUDA_PLUGIN "/ebs/libebs-cuda.so"

/* Its function that prints the first GPU's Perfworks metrics, once the driver has started. */
#define GPU_LIST_SYMBOL "ebs_gpu_list_metrics"

#endif
