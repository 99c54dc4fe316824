#ifndef EBS_GPU_METRICS_LIST_H
#define EBS_GPU_METRICS_LIST_H

/* Prints nvprof's names, and those of this machine's first GPU or why there are none. */
void gpu_metrics_list(const char *runtime_directory);

#endif
