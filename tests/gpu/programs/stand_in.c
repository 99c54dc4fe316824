/* Stands in for both CUDA's driver and CUPTI, with the traps that the real ones have on an H100.
 * STAND_IN_FAIL="Function=error" makes a function of CUPTI's fail. */
#include "tests/gpu/programs/stand_in.h"

#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_target.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    CONTEXTS = 4,
    MODULES = 8,
    MAX_PENDING = 4096,
    LAUNCH = 307,
    COPY = 276,
    BEGIN_CAPTURE = 500,
    END_CAPTURE = 501,
    KERNEL_NS = 1000000
};

static struct CUctx_st {
    bool enabled, full, endless;
    CUpti_PCSamplingData *last;
    struct sample {
        int module;
        const char *kernel;
    } pending[MAX_PENDING];
    size_t pending_count;
} contexts[CONTEXTS];

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc now;
static CUpti_ComputeCrcCallbackFunc digest;
static uint8_t *buffer;
static size_t buffer_size, buffer_used;
static bool times_kernels, buffer_is_unfinished, is_enabled[CUPTI_CB_DOMAIN_SIZE][1024];
static uint64_t digests[MODULES];
static uint32_t correlation;
static _Atomic int launches_under_way;

unsigned stand_in_blocks;

static int setting(const char *name, int fallback) {
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : fallback;
}

static CUptiResult outcome(const char *function) {
    const char *failing = getenv("STAND_IN_FAIL");
    size_t length = strlen(function += strlen("cupti"));
    return failing && !strncmp(failing, function, length) && failing[length] == '='
               ? strtol(failing + length + 1, NULL, 10)
               : CUPTI_SUCCESS;
}

/* What would deadlock, or end all tracing, with the real CUPTI. */
static void forbid(bool condition, const char *what) {
    if (condition) fprintf(stderr, "stand-in: %s\n", what), abort();
}

/* clang-format off */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define DOES(name, parameters, ...) CUptiResult name parameters { __VA_ARGS__; return outcome(#name); } /* NOLINT */
CUresult cuInit(unsigned flags) { return 0; }
CUresult cuDriverGetVersion(int *version) { *version = setting("STAND_IN_DRIVER", 13000); return 0; }
CUresult cuDeviceGetCount(int *count) { *count = setting("STAND_IN_DEVICES", 2); return 0; }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) { snprintf(name, size, "Stand-in"); return 0; }
DOES(cuptiGetVersion, (uint32_t *version), *version = setting("STAND_IN_CUPTI", 130001))
DOES(cuptiGetResultString, (CUptiResult result, const char **text), *text = "CUPTI_ERROR")
DOES(cuptiSubscribe, (CUpti_SubscriberHandle *handle, CUpti_CallbackFunc function, void *data), subscriber = function)
DOES(cuptiUnsubscribe, (CUpti_SubscriberHandle handle), subscriber = NULL)
DOES(cuptiEnableCallback, (uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain, CUpti_CallbackId id), is_enabled[domain][id] = on)
DOES(cuptiGetCallbackName, (CUpti_CallbackDomain domain, uint32_t id, const char **name), *name = id == LAUNCH ? "cuLaunchKernel" : id == COPY ? "cuMemcpyHtoD_v2" : id == BEGIN_CAPTURE ? "cuStreamBeginCapture" : id == END_CAPTURE ? "cuStreamEndCapture" : "cuOther")
DOES(cuptiGetDeviceId, (CUcontext context, uint32_t *device), *device = (context - contexts) / 2)
DOES(cuptiRegisterComputeCrcCallback, (CUpti_ComputeCrcCallbackFunc function), digest = function)
DOES(cuptiActivityEnable, (CUpti_ActivityKind kind), times_kernels = true)
DOES(cuptiActivityDisable, (CUpti_ActivityKind kind), times_kernels = false)
DOES(cuptiGetStreamIdEx, (CUcontext context, CUstream stream, uint8_t per_thread, uint32_t *id), *id = 7)
DOES(cuptiActivitySetAttribute, (CUpti_ActivityAttribute attribute, size_t *size, void *value), )
DOES(cuptiActivityGetNumDroppedRecords, (CUcontext context, uint32_t stream, size_t *dropped), *dropped = 0)
DOES(cuptiActivityRegisterCallbacks, (CUpti_BuffersCallbackRequestFunc first, CUpti_BuffersCallbackCompleteFunc second), request = first, complete = second)
DOES(cuptiActivityRegisterTimestampCallback, (CUpti_TimestampCallbackFunc function), now = function)
DOES(cuptiProfilerInitialize, (CUpti_Profiler_Initialize_Params *query), )
DOES(cuptiProfilerGetCounterAvailability, (CUpti_Profiler_GetCounterAvailability_Params *query), query->counterAvailabilityImageSize = 1)
DOES(cuptiPCSamplingGetNumStallReasons, (CUpti_PCSamplingGetNumStallReasonsParams *query), *query->numStallReasons = 2)
/* clang-format on */

/* Each test has GPUs of its own. */
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    *value =
        attribute == CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID ? setting("STAND_IN_HOST", 0) : device + 4;
    return CUDA_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *records, size_t size, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(CUpti_ActivityKernel9) : records;
    *record = (CUpti_Activity *)next;
    return next < records + size ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityFlushAll(uint32_t forced) {
    pthread_mutex_lock(&lock);
    if (buffer && (forced || !buffer_is_unfinished)) {
        complete(NULL, 0, buffer, buffer_size, buffer_used);
        buffer = NULL;
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

static void *work(void *unused) {
    for (;;) pause();
    return unused;
}

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams *request) {
    pthread_t worker;
    forbid(contexts[(request->ctx - contexts) ^ 1].enabled, "two contexts sampled on one device");
    pthread_create(&worker, NULL, work, NULL);
    request->ctx->enabled = outcome(__func__) == CUPTI_SUCCESS;
    return outcome(__func__);
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams *query) {
    for (int i = 0; i < 2; i++) {
        query->stallReasonIndex[i] = 20 + i;
        sprintf(query->stallReasons[i], "smsp__pcsamp_warps_issue_stalled_wait%s",
                i ? "_not_issued" : "");
    }
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *request) {
    for (size_t i = 0; i < request->numAttributes; i++) {
        const CUpti_PCSamplingConfigurationInfo *info = &request->pPCSamplingConfigurationInfo[i];
        if (info->attributeType == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER)
            request->ctx->last = info->attributeData.samplingDataBufferData.samplingDataBuffer;
        if (info->attributeType == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD)
            printf("period %u\n", info->attributeData.samplingPeriodData.samplingPeriod);
        if (info->attributeType != CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE)
            continue;
        printf("buffer %zu\n", info->attributeData.hardwareBufferSizeData.hardwareBufferSize >> 20);
        if (outcome("cuptiBufferSize")) return outcome("cuptiBufferSize");
    }
    return CUPTI_SUCCESS;
}

/* The newest `kept` stay behind. */
static void hand_over(CUcontext context, CUpti_PCSamplingData *data, size_t kept) {
    pthread_mutex_lock(&lock);
    size_t count = context->pending_count > kept ? context->pending_count - kept : 0;
    for (size_t i = 0; i < count; i++) {
        CUpti_PCSamplingPCData *place = &data->pPcData[i];
        place->cubinCrc = digests[context->pending[i].module];
        place->functionName = (char *)context->pending[i].kernel;
        place->pcOffset = 16;
        place->stallReasonCount = 2;
        place->stallReason[0] = (CUpti_PCSamplingStallReason){20, 10};
        place->stallReason[1] = (CUpti_PCSamplingStallReason){21, 7};
    }
    context->pending_count -= count;
    memmove(context->pending, context->pending + count,
            context->pending_count * sizeof *context->pending);
    data->totalNumPcs = count;
    data->hardwareBufferFull = context->full;
    pthread_mutex_unlock(&lock);
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams *request) {
    forbid(!request->ctx->enabled, "data asked of a context that is not sampled");
    hand_over(request->ctx, request->pcSamplingData, 1);
    return request->ctx->full ? CUPTI_ERROR_OUT_OF_MEMORY : CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams *request) {
    forbid(launches_under_way, "sampling stopped during a launch");
    forbid(request->ctx->endless, "sampling stopped under an endless kernel");
    if (request->ctx->last) hand_over(request->ctx, request->ctx->last, 0);
    request->ctx->enabled = request->ctx->full = false;
    return CUPTI_SUCCESS;
}

static void notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    if (subscriber && is_enabled[domain][id]) subscriber(NULL, domain, id, data);
}

void stand_in_init(void) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *plugin = path ? dlopen(path, RTLD_NOW) : NULL;
    if (plugin) ((int (*)(void))dlsym(plugin, "InitializeInjection"))();
}

void stand_in_create_context(int context) {
    notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
           &(CUpti_ResourceData){.context = &contexts[context]});
}

void stand_in_destroy_context(int context) {
    notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
           &(CUpti_ResourceData){.context = &contexts[context]});
    forbid(contexts[context].enabled, "a destroyed context is still sampled");
}

static void notify_of_module(CUpti_CallbackId id, CUpti_ModuleResourceData module) {
    notify(CUPTI_CB_DOMAIN_RESOURCE, id, &(CUpti_ResourceData){.resourceDescriptor = &module});
}

void stand_in_load(int module, const char *cubin) {
    char *lent = strdup(cubin);
    if (digest) digest(lent, strlen(lent), &digests[module]);
    notify_of_module(CUPTI_CBID_RESOURCE_MODULE_LOADED,
                     (CUpti_ModuleResourceData){module, strlen(lent), lent});
    free(lent);
}

void stand_in_unload(int module) {
    notify_of_module(CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
                     (CUpti_ModuleResourceData){.moduleId = module});
}

static void add_record(const void *record, size_t size) {
    size_t unused;
    if (buffer_used + sizeof(CUpti_ActivityKernel9) > buffer_size) cuptiActivityFlushAll(true);
    if (!buffer) request(&buffer, &buffer_size, &unused), buffer_used = 0;
    memcpy(buffer + buffer_used, record, size);
    buffer_used += sizeof(CUpti_ActivityKernel9);
}

/* Without a kernel, it is a copy. */
static void submit(int index, struct sample sample, unsigned bytes, bool finishes) {
    struct CUctx_st *context = &contexts[index];
    uint32_t id = __atomic_add_fetch(&correlation, 1, __ATOMIC_RELAXED);
    cuLaunchKernel_params launch = {.gridDimX = stand_in_blocks, 1, 1, 32, 1, 1};
    CUresult result = sample.kernel && !strcmp(sample.kernel, "invalid") ? CUDA_ERROR_INVALID_VALUE
                                                                         : CUDA_SUCCESS;
    CUpti_CallbackData call = {.context = context,
                               .contextUid = index,
                               .functionReturnValue = &result,
                               .correlationId = id,
                               .correlationData = &(uint64_t){0},
                               .functionName = sample.kernel ? "cuLaunchKernel" : "cuMemcpyHtoD_v2",
                               .functionParams = &launch,
                               .symbolName = sample.kernel};
    notify(CUPTI_CB_DOMAIN_DRIVER_API, sample.kernel ? LAUNCH : COPY, &call);
    launches_under_way++;
    while (sample.kernel && !strcmp(sample.kernel, "stuck")) close(creat("stuck", 0600)), pause();
    if (getenv("STAND_IN_LAUNCH_US")) usleep(setting("STAND_IN_LAUNCH_US", 0));
    pthread_mutex_lock(&lock);
    if (stand_in_measure && !result && (sample.kernel || bytes == 13))
        forbid(stand_in_measure(context, sample.kernel ? sample.kernel : "copy") && sample.kernel &&
                   times_kernels,
               "the instructions that time a kernel are counted");
    uint64_t start = now ? now() : 0, end = finishes && start ? start + KERNEL_NS : 0;
#define COMMON                                                                                     \
    .start = start, .end = end, .deviceId = index / 2, .contextId = index, .streamId = 7,          \
    .correlationId = id
    CUpti_ActivityKernel9 kernel = {
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = sample.kernel, COMMON};
    CUpti_ActivityMemcpy5 copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                  .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                                  .bytes = bytes,
                                  COMMON};
    if (subscriber && request && !result && times_kernels)
        sample.kernel ? add_record(&kernel, sizeof kernel) : add_record(&copy, sizeof copy);
    if (!finishes) buffer_is_unfinished = context->endless = true;
    if (sample.kernel && context->enabled && !context->full && context->pending_count < MAX_PENDING)
        context->pending[context->pending_count++] = sample;
    pthread_mutex_unlock(&lock);
    launches_under_way--;
    call.callbackSite = CUPTI_API_EXIT;
    notify(CUPTI_CB_DOMAIN_DRIVER_API, sample.kernel ? LAUNCH : COPY, &call);
}

void stand_in_launch(int context, int module, const char *kernel) {
    submit(context, (struct sample){module, kernel}, 0, true);
}

void stand_in_launch_endless(int context) {
    submit(context, (struct sample){0, "endless"}, 0, false);
}

void stand_in_copy(int context, unsigned bytes) {
    submit(context, (struct sample){0}, bytes, true);
}

void stand_in_capture(int begins) {
    CUpti_CallbackId id = begins ? BEGIN_CAPTURE : END_CAPTURE;
    CUpti_CallbackData call = {.correlationData = &(uint64_t){0},
                               .functionReturnValue = &(CUresult){0}};
    cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &call.functionName);
    notify(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
    if (stand_in_measure) stand_in_measure(contexts, "capture");
    call.callbackSite = CUPTI_API_EXIT;
    notify(CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
}

void stand_in_overflow(int context) { contexts[context].full = true; }
