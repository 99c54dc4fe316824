/* Opens and reads trace files. Nothing is mapped, as a running program may cut its file short. */
#ifndef EBS_INPUT_H
#define EBS_INPUT_H

#include <stddef.h>
#include <stdint.h>

/* Returns a descriptor for a regular file of 1 to `max_size` bytes. Else says why, and gives -1. */
int input_open(const char *path, uint64_t max_size, uint64_t *size);

/* Returns the bytes read: fewer than `size` at the file's end, or after an error that it says. */
size_t input_read(int fd, const char *path, void *buffer, size_t size, uint64_t offset);

#endif
