#include "runtime/trace/raw_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "runtime/system/files.h"
#include "runtime/system/system.h"
#include "runtime/trace/process_files.h"

enum {
    /* Windows grow with the file, so that a killed run leaves little that is unused. */
    MIN_WINDOW = 16 << 10,
    MAX_WINDOW = EBS_MAX_BLOCK_LENGTH,
    RETRY_AFTER_US = 1000000,
    XFS_MAGIC = 0x58465342,
};

/* Elsewhere a store to reserved space can still wait on a server, or fail with SIGBUS. */
static bool is_safe_to_map(long descriptor) {
    struct statfs system = {0};
    SYS(fstatfs, descriptor, &system);
    return (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_MAGIC ||
            system.f_type == TMPFS_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC) &&
           file_reserve(descriptor, 0, sizeof(struct ebs_raw_header)) == 0;
}

static long open_raw(const struct raw_file *file, int flags) {
    TEXT_BUFFER(path, PATH_MAX);
    process_files_path(&path, "raw", file->thread_number);
    return file_open(path.bytes, O_RDWR | flags);
}

static long write_header(const struct raw_file *file, long descriptor) {
    struct ebs_raw_header header = {EBS_RAW_MAGIC, EBS_FORMAT_VERSION, sizeof header,
                                    file->lost_records + file->write_back.lost_records};
    return file_write(descriptor, &(struct iovec){&header, sizeof header}, 1, 0);
}

bool raw_file_create(struct raw_file *file, unsigned thread_number) {
    file->thread_number = thread_number;
    file->offset = sizeof(struct ebs_raw_header);
    long descriptor = open_raw(file, O_CREAT | O_EXCL), result = descriptor;
    if (descriptor >= 0) {
        result = write_header(file, descriptor);
        file->mapped = is_safe_to_map(descriptor);
        SYS(close, descriptor);
    }
    if (result == 0 && !file->mapped) result = write_back_start(&file->write_back, thread_number);
    if (result < 0) {
        if (descriptor >= 0) process_files_remove("raw", thread_number);
        process_files_complain(result);
        return false;
    }
    if (thread_number) process_files_link(thread_number);
    return true;
}

static void seal_block(struct raw_file *file) {
    if (!file->encoder.block) return;
    file->free = encoder_seal_block(&file->encoder);
    if (!file->mapped) write_back_publish(&file->write_back, file->free, file->free);
}

static void release_window(struct raw_file *file) {
    if (!file->window) return;
    seal_block(file);
    file->offset += file->free - file->window;
    if (file->mapped)
        SYS(munmap, file->window, file->window_end - file->window);
    else
        write_back_hand_over(&file->write_back);
    file->window = file->window_end = file->free = NULL;
}

static long map_window(struct raw_file *file, size_t needed) {
    size_t lead = file->offset % system_page_size;
    uint64_t start = file->offset - lead;
    size_t size = file->offset < MIN_WINDOW ? MIN_WINDOW : min_u64(file->offset, MAX_WINDOW);
    long descriptor = open_raw(file, 0);
    if (descriptor < 0) return descriptor;
    long result = file_reserve(descriptor, file->offset, size);
    if (result < 0) result = file_reserve(descriptor, file->offset, size = needed);
    if (result == 0)
        result = SYS(mmap, 0, lead + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, start);
    SYS(close, descriptor);
    if (result < 0) return result;
    SYS(madvise, result, lead + size, MADV_DONTFORK);
    SYS(munlock, result, lead + size);
    file->offset = start;
    file->window = (uint8_t *)result;
    file->free = file->window + lead;
    file->window_end = file->free + size;
    return 0;
}

static long buffer_window(struct raw_file *file) {
    long result = write_back_take_buffer(&file->write_back, file->offset, &file->window);
    if (result < 0) return result;
    file->free = file->window;
    file->window_end = file->window + WRITE_BACK_BUFFER_SIZE;
    return 0;
}

static void record_losses(const struct raw_file *file) {
    long descriptor = open_raw(file, 0);
    if (descriptor < 0) return;
    write_header(file, descriptor);
    SYS(close, descriptor);
}

static bool next_window(struct raw_file *file, size_t needed, uint64_t time_us) {
    release_window(file);
    bool may_wait = file->mapped && time_us < file->retry_time_us;
    long result = may_wait       ? -EAGAIN
                  : file->mapped ? map_window(file, needed)
                                 : buffer_window(file);
    if (result == -EBUSY && file->may_write_through) {
        raw_file_finish(file);
        result = buffer_window(file);
    }
    if (result == 0) return true;
    file->lost_records++;
    if (time_us >= file->retry_time_us) {
        file->retry_time_us = time_us + RETRY_AFTER_US;
        process_files_complain(result);
        if (result != -EBUSY) record_losses(file);
    }
    return false;
}

static __attribute__((noinline)) bool open_block(struct raw_file *file, size_t needed,
                                                 uint64_t time_us) {
    seal_block(file);
    needed += sizeof(struct ebs_block_header);
    if ((size_t)(file->window_end - file->free) < needed && !next_window(file, needed, time_us))
        return false;
    file->header.time_us = time_us;
    encoder_open_block(&file->encoder, file->free, &file->header);
    return true;
}

static bool make_room(struct raw_file *file, size_t needed, uint64_t time_us) {
    const struct ebs_block_header *block = file->encoder.block;
    needed += EBS_BLOCK_ALIGNMENT;
    return (block && (size_t)(file->window_end - file->encoder.cursor) >= needed &&
            block->module_epoch == file->header.module_epoch &&
            block->sample_weight == file->header.sample_weight) ||
           open_block(file, needed, time_us);
}

static bool added(struct raw_file *file, uint64_t time_us) {
    if (!file->mapped)
        write_back_added(&file->write_back, file->encoder.block, file->encoder.cursor, time_us);
    return true;
}

bool raw_file_add_sample(struct raw_file *file, uint64_t time_us, const struct stack *stack) {
    if (!make_room(file, encoded_size_bound(stack->depth, 0), time_us)) return false;
    encode_sample(&file->encoder, time_us, stack);
    return added(file, time_us);
}

bool raw_file_add_record(struct raw_file *file, const struct record *record,
                         const struct stack *stack) {
    size_t size = encoded_size_bound(stack ? stack->depth : 0, record->count);
    if (!make_room(file, size, record->time_us)) return false;
    encode_record(&file->encoder, record, stack);
    return added(file, record->time_us);
}

void raw_file_finish(struct raw_file *file) {
    release_window(file);
    long descriptor = open_raw(file, 0), result = descriptor;
    if (descriptor >= 0) {
        result = file->mapped ? SYS(ftruncate, descriptor, file->offset)
                              : write_back_finish(&file->write_back, descriptor, &file->offset);
        if (file->lost_records || file->write_back.lost_records) write_header(file, descriptor);
        /* Network file systems may report a full disk only now. */
        long closed = SYS(close, descriptor);
        if (result == 0) result = closed;
    }
    if (result < 0) process_files_complain(result);
}
