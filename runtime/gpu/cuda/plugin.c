/* The entry point, which CUDA's driver calls as it starts, and CUPTI's callbacks. */
#include "runtime/gpu/cuda/plugin.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "config.h"
#include "runtime/gpu/cuda/activity.h"
#include "runtime/gpu/cuda/collector.h"
#include "runtime/gpu/cuda/counters.h"
#include "runtime/gpu/cuda/cubins.h"
#include "runtime/gpu/cuda/gate.h"
#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/gpu/cuda/pc_sampling.h"
#include "runtime/settings/message.h"
#include "runtime/system/system.h"

#define NOT_RECORDED "the GPU is not recorded"

/* Above the driver's highest, which grows with each release. */
enum { MAX_CALLBACK_ID = 2048 };

const struct gpu_host *host;

static bool has_counters;

void warn(const char *format, ...) {
    static _Atomic uint64_t previous;
    TEXT_BUFFER(message, MAX_MESSAGE / 2);
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    uint64_t key = hash_text(0, message.bytes);
    if (atomic_exchange(&previous, key) != key) host->warn(message.bytes);
}

static void on_exit_called(void) { collector_suspend(EBS_END_EXIT); }

static void on_module(CUpti_CallbackId id, const CUpti_ModuleResourceData *module) {
    static _Atomic bool addresses_are_free;
    if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
        pc_sampling_drain();
        cubins_unload(module->moduleId);
        addresses_are_free = true;
    } else {
        /* CUPTI must give up the samples of unloaded code before other code takes its place. */
        if (atomic_exchange(&addresses_are_free, false)) pc_sampling_drain();
        cubins_load(module->moduleId, module->pCubin, module->cubinSize);
    }
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *resource) {
    static atomic_flag has_had_context;
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
        if (host->settings->samples) pc_sampling_add(resource->context);
        /* Again, to run before the clean-up that CUDA and CUPTI have registered since. */
        if (!atomic_flag_test_and_set(&has_had_context)) atexit(on_exit_called);
    } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        pc_sampling_remove(resource->context);
        if (has_counters) counters_leave(resource->context);
    } else if (host->settings->samples) {
        on_module(id, resource->resourceDescriptor);
    }
}

static void on_launch(const CUpti_CallbackData *call) {
    if (call->callbackSite == CUPTI_API_ENTER) {
        if (pc_sampling_needs_care) pc_sampling_before_launch(call->context);
        *call->correlationData = host->settings->samples && gate_enter();
        host->record_launch(call->correlationId);
    } else if (*call->correlationData) {
        gate_leave();
    }
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *data) {
    (void)unused;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
        (has_counters ? counters_on_call : on_launch)(data);
        return;
    }
    int saved_errno = errno;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    else
        explain_failure("CUPTI has stopped", ((const CUpti_StateData *)data)->notification.result);
    errno = saved_errno;
}

static bool starts_operations(const char *call) {
    return (after_prefix(call, "cuLaunch") && !after_prefix(call, "cuLaunchHostFunc")) ||
           after_prefix(call, "cuGraphLaunch") || after_prefix(call, "cuMemcpy") ||
           after_prefix(call, "cuMemset");
}

/* The runtime API and every library end in the driver's calls, so those are enough. */
static void enable_callbacks(CUpti_SubscriberHandle subscriber) {
    static const CUpti_CallbackId resources[] = {
        CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING};
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, resources[i]);
    cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
    for (CUpti_CallbackId id = 1; id < MAX_CALLBACK_ID; id++) {
        const char *name = NULL;
        if (cupti.GetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS && name &&
            (starts_operations(name) || (has_counters && counters_watch(name))))
            cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
}

static bool start_recording(void) {
    if (!gpu_file_create()) return false;
    CUptiResult result = activity_start();
    if (result == CUPTI_SUCCESS && host->settings->samples)
        result = cupti.RegisterComputeCrcCallback(cubin_digest);
    if (result != CUPTI_SUCCESS)
        explain_failure(NOT_RECORDED, result);
    else if (collector_start())
        return true;
    else
        warn(NOT_RECORDED ": no thread could be started for it. Raise ulimit -u");
    gpu_file_close();
    return false;
}

static void start(void) {
    static const struct gpu_plugin plugin = {libraries_hold, collector_suspend};
    host = dlsym(RTLD_DEFAULT, GPU_HOST_SYMBOL);
    /* Without the runtime, this process has only inherited the variable that names us. */
    if (!host) dlerror();
    if (!host || strcmp(host->version, PACKAGE_VERSION) != 0 || !host->attach(&plugin) ||
        !libraries_load())
        return;
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = cupti.Subscribe(&subscriber, on_callback, NULL);
    if (result != CUPTI_SUCCESS) {
        explain_failure(NOT_RECORDED, result);
    } else if (start_recording()) {
        has_counters = *host->settings->metrics && counters_start();
        enable_callbacks(subscriber);
        atexit(on_exit_called);
    } else {
        cupti.Unsubscribe(subscriber);
    }
}

/* It always claims success: the program runs, whatever becomes of us. */
__attribute__((visibility("default"))) int InitializeInjection(void) {
    static atomic_flag started;
    int saved_errno = errno;
    if (!atomic_flag_test_and_set(&started)) start();
    errno = saved_errno;
    return 1;
}
