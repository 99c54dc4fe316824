#include "runtime/gpu/cuda/gpu_file.h"

#include <fcntl.h>
#include <pthread.h>

#include "runtime/gpu/cuda/plugin.h"
#include "runtime/system/files.h"
#include "runtime/system/system.h"

/* Readers refuse lines of 64 KiB, and escapes may double a value. */
enum { MAX_VALUE = 30000, MAX_LINE = 2 * MAX_VALUE + 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char path[PATH_MAX];
static struct ebs_raw_header header = {EBS_RAW_MAGIC, EBS_FORMAT_VERSION, sizeof header, 0};
static uint64_t size = sizeof header, records_in_block;
static bool closed;

static struct encoder encoder;
static _Alignas(struct ebs_block_header) uint8_t block[EBS_MAX_BLOCK_LENGTH];
static char line_bytes[2 * MAX_LINE];
static struct text lines = {line_bytes, 0, sizeof line_bytes};

void gpu_file_lock(void) { pthread_mutex_lock(&lock); }
void gpu_file_unlock(void) { pthread_mutex_unlock(&lock); }

bool gpu_file_create(void) {
    struct text name = text_in(path, sizeof path);
    host->path(&name, "raw", EBS_GPU_THREAD);
    long result = file_open(path, O_WRONLY | O_CREAT | O_EXCL);
    if (result >= 0) {
        SYS(close, result);
        result = file_put(path, &header, sizeof header, 0);
    }
    if (result < 0) {
        host->complain(result);
        return false;
    }
    host->link(EBS_GPU_THREAD);
    return true;
}

static void write_lines(void) {
    if (lines.length) host->append("def", &lines);
    lines = text_in(line_bytes, sizeof line_bytes);
}

static void write_block(void) {
    write_lines();
    if (!encoder.block) return;
    size_t span = encoder_seal_block(&encoder) - block;
    long result = file_put(path, block, span, (int64_t)size);
    if (result == 0) {
        size += span;
    } else {
        host->complain(result);
        SYS(truncate, path, size);
        header.lost_records += records_in_block;
        file_put(path, &header, sizeof header, 0);
    }
    records_in_block = 0;
}

void gpu_file_add(const struct record *record) {
    if (closed) return;
    size_t needed = encoded_size_bound(0, record->count) + EBS_BLOCK_ALIGNMENT;
    if (encoder.block && (size_t)(block + sizeof block - encoder.cursor) < needed) write_block();
    if (!encoder.block)
        encoder_open_block(&encoder, block, &(struct ebs_block_header){.time_us = record->time_us});
    encode_record(&encoder, record, NULL);
    records_in_block++;
}

void gpu_file_add_loss(enum ebs_gpu_loss cause, uint64_t count) {
    if (count) gpu_file_add(RECORD(EBS_RECORD_GPU_LOSS, monotonic_ns() / NS_PER_US, cause, count));
}

void gpu_file_define(const char *start, const char *last_value) {
    static char cut[MAX_VALUE];
    struct text value = text_in(cut, sizeof cut);
    text_add(&value, "%s", last_value);
    if (lines.capacity - lines.length < MAX_LINE) write_lines();
    text_add(&lines, "%s ", start);
    text_end_line(&lines, value.bytes);
}

void gpu_file_flush(void) {
    gpu_file_lock();
    write_block();
    gpu_file_unlock();
}

void gpu_file_close(void) {
    gpu_file_lock();
    gpu_file_add(RECORD(EBS_RECORD_THREAD_END, monotonic_ns() / NS_PER_US, EBS_END_EXIT));
    write_block();
    closed = true;
    gpu_file_unlock();
}
