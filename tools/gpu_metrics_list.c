#include "tools/gpu_metrics_list.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "runtime/gpu/interface.h"
#include "runtime/gpu/metric_names.h"

static void list_nvprof_names(void) {
    puts("nvprof's names, and the Perfworks metrics that they are made of:");
    for (const struct nvprof_metric *metric = nvprof_metrics; metric->name; metric++) {
        printf("  %-29s %s\n", metric->name, metric->description);
        for (size_t i = 0; i < MAX_TERMS && metric->terms[i].counter; i++) {
            printf("      %s ", i ? "+" : "=");
            if (metric->terms[i].factor != 1) printf("%g * ", metric->terms[i].factor);
            puts(metric->terms[i].counter);
        }
    }
}

void gpu_metrics_list(const char *runtime_directory) {
    list_nvprof_names();
    puts("Perfworks metrics of the first GPU. Other endings, such as .avg or .sum.per_second, work "
         "too:");
    TEXT_BUFFER(path, PATH_MAX);
    text_add(&path, "%s" GPU_CUDA_PLUGIN, runtime_directory);
    void *plugin = dlopen(path.bytes, RTLD_NOW), *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    void (*list)(void) = plugin ? dlsym(plugin, GPU_LIST_SYMBOL) : NULL;
    int (*start_driver)(unsigned) = driver ? dlsym(driver, "cuInit") : NULL;
    if (!list)
        puts("  None: ebs was built without CUDA.");
    else if (!start_driver || start_driver(0) != 0)
        puts("  None: CUDA finds no GPU here.");
    else
        list();
}
