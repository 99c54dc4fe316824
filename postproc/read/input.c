#include "postproc/read/input.h"

#include "postproc/support/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

int input_open(const char *path, uint64_t max_size, uint64_t *size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not hang us */
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        say("%s: %s", path, g_strerror(errno));
    } else if (!S_ISREG(status.st_mode)) {
        say("%s: not a regular file", path);
    } else if (status.st_size == 0) {
        say("%s: the file is empty", path);
    } else if ((uint64_t)status.st_size > max_size) {
        say("%s: larger than the limit of %" PRIu64 " MiB", path, max_size >> 20);
    } else {
        *size = status.st_size;
        return fd;
    }
    if (fd >= 0) close(fd);
    return -1;
}

size_t input_read(int fd, const char *path, void *buffer, size_t size, uint64_t offset) {
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(fd, (char *)buffer + done, size - done, offset + done);
        if (count < 0) say("%s: %s", path, g_strerror(errno));
        if (count <= 0) break;
        done += count;
    }
    return done;
}
