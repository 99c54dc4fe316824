#include "runtime/gpu/cuda/pc_buffer.h"

#include <stdlib.h>

#include "runtime/gpu/cuda/definitions.h"
#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/system/system.h"

CUptiResult stall_reasons_read(struct stall_reasons *reasons, CUcontext context) {
    CUptiResult result =
        cupti.PCSamplingGetNumStallReasons(&(CUpti_PCSamplingGetNumStallReasonsParams){
            .size = CUpti_PCSamplingGetNumStallReasonsParamsSize,
            .ctx = context,
            .numStallReasons = &reasons->count});
    if (result != CUPTI_SUCCESS) return result;
    if (!reasons->count) return CUPTI_ERROR_NOT_COMPATIBLE; /* it does not know this GPU */
    reasons->count = min_u64(reasons->count, MAX_STALL_REASONS);

    char *storage = calloc(reasons->count, CUPTI_STALL_REASON_STRING_SIZE),
         *names[MAX_STALL_REASONS];
    if (!storage) return CUPTI_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < reasons->count; i++)
        names[i] = storage + i * CUPTI_STALL_REASON_STRING_SIZE;
    result = cupti.PCSamplingGetStallReasons(
        &(CUpti_PCSamplingGetStallReasonsParams){.size = CUpti_PCSamplingGetStallReasonsParamsSize,
                                                 .ctx = context,
                                                 .numStallReasons = reasons->count,
                                                 .stallReasonIndex = reasons->indexes,
                                                 .stallReasons = names});
    gpu_file_lock();
    for (size_t i = 0; i < reasons->count && result == CUPTI_SUCCESS; i++)
        reasons->names[i] = define_name(names[i]);
    gpu_file_unlock();
    free(storage);
    return result;
}

bool pc_buffer_allocate(struct pc_buffer *buffer, size_t places, size_t reason_count) {
    CUpti_PCSamplingPCData *records = calloc(places, sizeof *records);
    *buffer = (struct pc_buffer){
        .data = {.size = sizeof buffer->data, .collectNumPcs = places, .pPcData = records},
        .counts = calloc(places * reason_count, sizeof *buffer->counts)};
    if (!records || !buffer->counts) return false;
    for (size_t i = 0; i < places; i++)
        records[i] = (CUpti_PCSamplingPCData){.size = sizeof *records,
                                              .stallReason = buffer->counts + i * reason_count};
    return true;
}

void pc_buffer_free(struct pc_buffer *buffer) {
    free(buffer->data.pPcData);
    free(buffer->counts);
}

static uint64_t reason_name(const struct stall_reasons *reasons, uint32_t index) {
    for (size_t i = 0; i < reasons->count; i++)
        if (reasons->indexes[i] == index) return reasons->names[i];
    return 0;
}

static void record_place(const CUpti_PCSamplingPCData *place, const struct sample_origin *origin,
                         uint64_t time_us) {
    uint64_t fields[EBS_GPU_SAMPLES_FIELDS + 2 * MAX_STALL_REASONS];
    fields[EBS_GPU_SAMPLES_DEVICE] = origin->device;
    fields[EBS_GPU_SAMPLES_FUNCTION] =
        define_function(place->cubinCrc, place->functionIndex, place->functionName);
    fields[EBS_GPU_SAMPLES_OFFSET] = place->pcOffset;
    fields[EBS_GPU_SAMPLES_DOUBLINGS] = origin->doublings;
    size_t count = EBS_GPU_SAMPLES_FIELDS;
    const struct stall_reasons *reasons = &origin->reasons;
    for (size_t i = 0; i < min_u64(place->stallReasonCount, reasons->count); i++) {
        if (!place->stallReason[i].samples) continue;
        fields[count++] = reason_name(reasons, place->stallReason[i].pcSamplingStallReasonIndex);
        fields[count++] = place->stallReason[i].samples;
    }
    fields[EBS_GPU_SAMPLES_REASONS] = (count - EBS_GPU_SAMPLES_FIELDS) / 2;
    gpu_file_add(&(struct record){EBS_RECORD_GPU_SAMPLES, time_us, fields, count});
}

void pc_buffer_record(struct pc_buffer *buffer, const struct sample_origin *origin) {
    CUpti_PCSamplingData *data = &buffer->data;
    uint64_t time_us = monotonic_ns() / NS_PER_US;
    gpu_file_lock();
    for (size_t i = 0; i < min_u64(data->totalNumPcs, data->collectNumPcs); i++)
        record_place(&data->pPcData[i], origin, time_us);
    gpu_file_add_loss(EBS_GPU_LOST_SAMPLES, data->droppedSamples);
    gpu_file_add_loss(EBS_GPU_DRIVER_SAMPLES, data->nonUsrKernelsTotalSamples);
    gpu_file_unlock();
    *data = (CUpti_PCSamplingData){
        .size = sizeof *data, .collectNumPcs = data->collectNumPcs, .pPcData = data->pPcData};
}
