/* Signal-safe output that raises no signal. Failures are negated error numbers. */
#ifndef EBS_FILES_H
#define EBS_FILES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

/* The descriptor is close-on-exec. Close it at once: the numbers are the program's. */
long file_open(const char *path, int flags);

enum { FILE_POSITION = -1 };

/* Writes all the parts, which it changes, at `offset` or FILE_POSITION. Returns 0 on success. */
long file_write(long descriptor, struct iovec *parts, int count, int64_t offset);

/* Opens, writes at `offset` (or appends, for FILE_POSITION) and closes. */
long file_put(const char *path, const void *bytes, size_t size, int64_t offset);

/* Makes sure that a range of the file has disk space. */
long file_reserve(long descriptor, uint64_t offset, uint64_t size);

/* Like mkdir -p. */
long make_directories(const char *path);

#endif
