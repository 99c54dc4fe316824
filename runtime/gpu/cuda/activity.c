#include "runtime/gpu/cuda/activity.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "runtime/gpu/cuda/definitions.h"
#include "runtime/gpu/cuda/devices.h"
#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/system/system.h"

/* A busy GPU gives a buffer back only when it is full, so a small one is written sooner. */
enum { BUFFER_SIZE = 256 << 10, SPARE_BUFFERS = 16 };

/* Cleared on CUPTI's thread, so that the launching thread neither clears one nor faults it in. */
static uint8_t *_Atomic spares[SPARE_BUFFERS];

static _Atomic unsigned lent;

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
    *buffer = NULL;
    for (size_t i = 0; i < SPARE_BUFFERS && !*buffer; i++)
        *buffer = atomic_exchange(&spares[i], NULL);
    if (!*buffer) *buffer = calloc(1, BUFFER_SIZE);
    *size = *buffer ? BUFFER_SIZE : 0;
    *max_records = 0;
    lent += *buffer != NULL;
}

static void keep_buffer(uint8_t *buffer, size_t size) {
    if (size != BUFFER_SIZE) return; /* another client of CUPTI lent it */
    lent--;
    memset(buffer, 0, size);
    for (size_t i = 0; i < SPARE_BUFFERS && buffer; i++)
        buffer = atomic_exchange(&spares[i], buffer);
    free(buffer);
}

static enum ebs_gpu_direction direction_of(uint8_t kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return EBS_GPU_HOST_TO_DEVICE;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return EBS_GPU_DEVICE_TO_HOST;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
        return EBS_GPU_WITHIN_DEVICE;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return EBS_GPU_BETWEEN_DEVICES;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return EBS_GPU_HOST_TO_HOST;
    default:
        return EBS_GPU_DIRECTION_UNKNOWN;
    }
}

/* CUPTI's records name these fields alike, but place them differently. */
#define OPERATION(type, from, ...)                                                                 \
    RECORD(type, (from)->start / NS_PER_US, (from)->start % NS_PER_US,                             \
           (from)->end - (from)->start, (from)->deviceId, (from)->contextId, (from)->streamId,     \
           (from)->correlationId, (from)->graphId, __VA_ARGS__)

static void add_operation(const struct record *record) {
    if (record->time_us && (int64_t)record->fields[EBS_GPU_DURATION_NS] >= 0) {
        device_seen(record->fields[EBS_GPU_DEVICE]);
        gpu_file_add(record);
    } else {
        gpu_file_add_loss(EBS_GPU_LOST_OPERATIONS, 1);
    }
}

static void add_kernel(const CUpti_ActivityKernel9 *kernel, uint64_t name) {
    add_operation(OPERATION(EBS_RECORD_GPU_KERNEL, kernel, name));
}

void activity_add_kernel(struct launch_ids ids, uint32_t device, uint64_t name, uint64_t start_ns,
                         uint64_t end_ns) {
    add_kernel(&(CUpti_ActivityKernel9){.start = start_ns,
                                        .end = end_ns,
                                        .deviceId = device,
                                        .contextId = ids.context,
                                        .streamId = ids.stream,
                                        .correlationId = ids.correlation},
               name);
}

/* These are the records of CUDA 12.4. Later ones only add fields at their ends. */
static void add_activity(const CUpti_Activity *activity) {
    const CUpti_ActivityKernel9 *kernel = (const void *)activity;
    const CUpti_ActivityMemcpy5 *copy = (const void *)activity;
    const CUpti_ActivityMemcpyPtoP4 *peer = (const void *)activity;
    const CUpti_ActivityMemset4 *fill = (const void *)activity;
    if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        add_kernel(kernel, define_name(kernel->name));
    else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        add_operation(
            OPERATION(EBS_RECORD_GPU_COPY, copy, copy->bytes, direction_of(copy->copyKind)));
    else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        add_operation(OPERATION(EBS_RECORD_GPU_COPY, peer, peer->bytes, EBS_GPU_BETWEEN_DEVICES));
    else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        add_operation(OPERATION(EBS_RECORD_GPU_MEMSET, fill, fill->bytes));
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t used) {
    for (CUpti_Activity *activity = NULL;
         cupti.ActivityGetNextRecord(buffer, used, &activity) == CUPTI_SUCCESS;) {
        gpu_file_lock();
        add_activity(activity);
        gpu_file_unlock();
    }
    size_t dropped = 0;
    cupti.ActivityGetNumDroppedRecords(context, stream, &dropped);
    gpu_file_lock();
    gpu_file_add_loss(EBS_GPU_LOST_OPERATIONS, dropped);
    gpu_file_unlock();
    keep_buffer(buffer, size);
}

static uint64_t timestamp(void) { return monotonic_ns(); }

CUptiResult activity_start(void) {
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
    cupti.ActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &(size_t){1},
                               &(uint8_t){1});
    CUptiResult result = cupti.ActivityRegisterTimestampCallback(timestamp);
    if (result == CUPTI_SUCCESS) result = cupti.ActivityRegisterCallbacks(lend_buffer, take_buffer);
    for (size_t i = 0; i < COUNT_OF(kinds) && result == CUPTI_SUCCESS; i++)
        result = cupti.ActivityEnable(kinds[i]);
    return result;
}

void activity_time_kernels(bool on) {
    (on ? cupti.ActivityEnable : cupti.ActivityDisable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

bool activity_collect(void) {
    cupti.ActivityFlushAll(0);
    return !lent;
}

void activity_finish(void) { cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); }
