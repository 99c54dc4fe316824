/* The least that a CUPTI client does to get what ebs gets, less the stacks and the files: a launch
 * callback, kernel records and continuous PC samples at ebs's period, all thrown away.
 *
 *   CUDA_INJECTION64_PATH=./bare_cupti.so PROGRAM
 */
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PERIOD = 20,
    HARDWARE_BUFFER = 32 << 20,
    ACTIVITY_BUFFER = 4 << 20,
    PLACES = 5000,
    REASONS = 64,
    PAUSE_US = 100000
};

#define CALL(name, ...)                                                                            \
    cuptiPCSampling##name(                                                                         \
        &(CUpti_PCSampling##name##Params){CUpti_PCSampling##name##ParamsSize, NULL, __VA_ARGS__})

static CUcontext context;
static CUpti_PCSamplingData data[2];
static pthread_mutex_t draining = PTHREAD_MUTEX_INITIALIZER;
static unsigned long samples;

static void *drain(void *unused) {
    while (usleep(PAUSE_US) == 0) {
        pthread_mutex_lock(&draining);
        do {
            CALL(GetData, context, &data[1]);
            samples += data[1].totalSamples;
        } while (data[1].totalNumPcs && data[1].remainingNumPcs);
        pthread_mutex_unlock(&draining);
    }
    return unused;
}

static void start_sampling(void) {
    static CUpti_PCSamplingPCData places[2][PLACES];
    static CUpti_PCSamplingStallReason reasons[2][PLACES][REASONS];
    for (int k = 0; k < 2; k++) {
        data[k] = (CUpti_PCSamplingData){
            .size = sizeof *data, .collectNumPcs = PLACES, .pPcData = places[k]};
        for (int i = 0; i < PLACES; i++)
            places[k][i] =
                (CUpti_PCSamplingPCData){.size = sizeof **places, .stallReason = reasons[k][i]};
    }
    CUpti_PCSamplingConfigurationInfo settings[] = {
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD,
         0,
         {.samplingPeriodData = {PERIOD}}},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE,
         0,
         {.hardwareBufferSizeData = {HARDWARE_BUFFER}}},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER,
         0,
         {.samplingDataBufferData = {&data[0]}}}};
    pthread_t thread;
    CALL(Enable, context);
    cuptiPCSamplingSetConfigurationAttribute(&(CUpti_PCSamplingConfigurationInfoParams){
        CUpti_PCSamplingConfigurationInfoParamsSize, NULL, context,
        sizeof settings / sizeof *settings, settings});
    pthread_create(&thread, NULL, drain, NULL);
}

static void finish(void) {
    pthread_mutex_lock(&draining);
    if (context) CALL(Disable, context);
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    if (context && !samples) fputs("bare_cupti: no samples\n", stderr);
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *what) {
    (void)unused, (void)id;
    if (domain != CUPTI_CB_DOMAIN_RESOURCE) return;
    context = ((const CUpti_ResourceData *)what)->context;
    start_sampling();
}

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
    *buffer = malloc(*size = ACTIVITY_BUFFER);
    *max_records = 0;
}

static void take_buffer(CUcontext owner, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t used) {
    (void)owner, (void)stream, (void)size, (void)used;
    free(buffer);
}

int InitializeInjection(void) {
    CUpti_SubscriberHandle subscriber;
    cuptiSubscribe(&subscriber, on_callback, NULL);
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                        CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx);
    cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    atexit(finish);
    return 1;
}
