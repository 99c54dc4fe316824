#include "runtime/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>

#include "runtime/system/system.h"
#include "runtime/system/text.h"

long file_open(const char *path, int flags) {
    return SYS(openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666);
}

/* A write that fails for a size limit or a closed pipe also leaves a fatal signal pending. */
static long unblock_after_write(long result, uint64_t mask) {
    if (result == -EFBIG || result == -EPIPE) {
        uint64_t raised = signal_bit(result == -EFBIG ? SIGXFSZ : SIGPIPE);
        SYS(rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    }
    restore_signals(mask);
    return result < 0 ? result : 0;
}

long file_write(long descriptor, struct iovec *parts, int count, int64_t offset) {
    uint64_t mask = block_all_signals();
    long written = 0;
    while (count > 0 && written >= 0) {
        if ((size_t)written >= parts->iov_len) {
            written -= (long)parts++->iov_len;
            count--;
            continue;
        }
        parts->iov_base = (char *)parts->iov_base + written;
        parts->iov_len -= written;
        written = offset == FILE_POSITION ? SYS(writev, descriptor, parts, count)
                                          : SYS(pwritev, descriptor, parts, count, offset);
        if (offset != FILE_POSITION) offset += written;
    }
    return unblock_after_write(written, mask);
}

long file_put(const char *path, const void *bytes, size_t size, int64_t offset) {
    long descriptor = file_open(path, O_WRONLY | (offset == FILE_POSITION ? O_APPEND : 0));
    if (descriptor < 0) return descriptor;
    long result = file_write(descriptor, &(struct iovec){(void *)bytes, size}, 1, offset);
    SYS(close, descriptor);
    return result;
}

long file_reserve(long descriptor, uint64_t offset, uint64_t size) {
    uint64_t mask = block_all_signals();
    return unblock_after_write(SYS(fallocate, descriptor, 0, offset, size), mask);
}

long make_directories(const char *path) {
    long result = SYS(mkdirat, AT_FDCWD, path, 0777);
    if (result == -ENOENT) {
        TEXT_BUFFER(prefix, PATH_MAX);
        text_add(&prefix, "%s", path);
        for (size_t i = 1; i <= prefix.length; i++) {
            if (path[i] && path[i] != '/') continue;
            prefix.bytes[i] = 0;
            result = SYS(mkdirat, AT_FDCWD, prefix.bytes, 0777);
            if (result < 0 && SYS(faccessat, AT_FDCWD, prefix.bytes, 0) < 0) return result;
            prefix.bytes[i] = path[i];
        }
    }
    return result == -EEXIST ? 0 : result;
}
