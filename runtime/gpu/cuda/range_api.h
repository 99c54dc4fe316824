/* CUPTI's range profiler, which came with CUDA 12.6. Its calls are declared here because older
 * toolkits lack its headers, and cupti_profiler_host.h is not C. Each takes one structure that
 * starts with its size, by which later releases tell what it holds. */
#ifndef EBS_CUDA_RANGE_API_H
#define EBS_CUDA_RANGE_API_H

#include <cupti.h>
#include <cupti_profiler_target.h>

enum metric_type { METRIC_COUNTER, METRIC_RATIO, METRIC_THROUGHPUT, METRIC_TYPES };

/* clang-format off */
#define RANGE_FUNCTIONS(X)                                                                         \
    X(DeviceGetChipName, size_t device; const char *chip;)                                         \
    X(ProfilerHostInitialize, int kind; const char *chip; const uint8_t *available; void *catalog;) \
    X(ProfilerHostDeinitialize, void *catalog;)                                                    \
    X(ProfilerHostGetBaseMetrics, void *catalog; int type; const char **names; size_t count;)      \
    X(ProfilerHostGetSubMetrics, void *catalog; int type; const char *name; size_t count;          \
      const char **names;)                                                                         \
    X(ProfilerHostGetMetricProperties, void *catalog; const char *name; const char *description;   \
      const char *hardware; const char *unit; int type;)                                           \
    X(ProfilerHostConfigAddMetrics, void *catalog; const char **names; size_t count;)              \
    X(ProfilerHostGetConfigImageSize, void *catalog; size_t config_size;)                          \
    X(ProfilerHostGetConfigImage, void *catalog; size_t config_size; uint8_t *config;)             \
    X(ProfilerHostGetNumOfPasses, size_t config_size; uint8_t *config; size_t passes;)             \
    X(ProfilerHostEvaluateToGpuValues, void *catalog; const uint8_t *data; size_t data_size;       \
      size_t range; const char **names; size_t count; double *values;)                             \
    X(RangeProfilerEnable, CUcontext context; void *profiler;)                                     \
    X(RangeProfilerDisable, void *profiler;)                                                       \
    X(RangeProfilerGetCounterDataSize, void *profiler; const char **names; size_t count;           \
      size_t ranges; uint32_t nodes; size_t data_size;)                                            \
    X(RangeProfilerCounterDataImageInitialize, void *profiler; size_t data_size; uint8_t *data;)   \
    X(RangeProfilerSetConfig, void *profiler; size_t config_size; const uint8_t *config;           \
      size_t data_size; uint8_t *data; CUpti_ProfilerRange range; CUpti_ProfilerReplayMode replay; \
      size_t ranges; uint16_t levels; uint16_t first_level; size_t pass; uint16_t level;)          \
    X(RangeProfilerStart, void *profiler;)                                                         \
    X(RangeProfilerStop, void *profiler; size_t pass; size_t level; uint8_t is_complete;)          \
    X(RangeProfilerDecodeData, void *profiler; size_t dropped;)                                    \
    X(RangeProfilerGetCounterDataInfo, const uint8_t *data; size_t data_size; size_t ranges;)

#define DECLARE_REQUEST(name, fields) struct name { size_t size; void *reserved; fields char end; }; /* NOLINT */
#define DECLARE_RANGE(name, fields) CUptiResult (*name)(struct name *); /* NOLINT: no expression */
RANGE_FUNCTIONS(DECLARE_REQUEST)
extern struct range_functions { RANGE_FUNCTIONS(DECLARE_RANGE) } range_api;
/* clang-format on */

/* The structure for a call. */
#define REQUEST(name, ...) ((struct name){.size = offsetof(struct name, end), __VA_ARGS__})

/* A call that gives only its result. */
#define RANGE_CALL(name, ...) range_api.name(&REQUEST(name, __VA_ARGS__))

#endif
