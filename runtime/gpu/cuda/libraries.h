/* CUPTI and the driver, which are found at run time, so that one build serves several of each. */
#ifndef EBS_CUDA_LIBRARIES_H
#define EBS_CUDA_LIBRARIES_H

#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_target.h>
#include <stdbool.h>

/* clang-format off */
#define CUPTI_FUNCTIONS(X)                                                                         \
    X(GetVersion) X(GetResultString) X(Subscribe) X(Unsubscribe) X(EnableCallback)                 \
    X(GetCallbackName) X(GetDeviceId) X(GetStreamIdEx) X(RegisterComputeCrcCallback)               \
    X(ActivityEnable) X(ActivityFlushAll) X(ActivityGetNextRecord) X(ActivitySetAttribute)         \
    X(ActivityGetNumDroppedRecords) X(ActivityRegisterCallbacks)                                   \
    X(ActivityRegisterTimestampCallback) X(ActivityDisable)                                        \
    X(ProfilerInitialize) X(ProfilerGetCounterAvailability)                                        \
    X(PCSamplingEnable) X(PCSamplingDisable) X(PCSamplingGetData) X(PCSamplingGetStallReasons)     \
    X(PCSamplingGetNumStallReasons) X(PCSamplingSetConfigurationAttribute)

#define DRIVER_FUNCTIONS(X)                                                                        \
    X(DriverGetVersion) X(DeviceGetCount) X(DeviceGetName) X(DeviceGetAttribute)
/* clang-format on */

#define DECLARE_CUPTI(name) __typeof__(cupti##name) *name; /* NOLINT: no expression */
#define DECLARE_DRIVER(name) __typeof__(cu##name) *name;   /* NOLINT: no expression */
extern struct cupti_functions { CUPTI_FUNCTIONS(DECLARE_CUPTI) } cupti;
extern struct driver_functions { DRIVER_FUNCTIONS(DECLARE_DRIVER) } driver;

/* Fills both tables, or tells the user why it cannot. */
bool libraries_load(void);

/* After that, fills the table of range_api.h, or tells the user that CUPTI is too old. */
bool libraries_load_range_api(void);

/* Loads what CUPTI needs for sampling. Any thread may, but only one `claims` it for the next. */
void libraries_load_helper(bool claims);

/* Whether the address is in CUPTI, its helper library or this plug-in. */
bool libraries_hold(const void *address);

/* Tells the user `consequence`, with the cause and the cure of CUPTI's error. */
void explain_failure(const char *consequence, CUptiResult error);

#endif
