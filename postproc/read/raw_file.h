/* Finds the blocks of a raw file, a window at a time. Window N holds the blocks that start in the
 * Nth stretch of WINDOW_BYTES, and the last one takes the remainder too. So any worker can read
 * any window alone, and all get the same blocks. */
#ifndef EBS_RAW_FILE_H
#define EBS_RAW_FILE_H

#include "runtime/trace/format.h"

#include <glib.h>
#include <stdbool.h>

enum { WINDOW_BYTES = 256 << 10 };

/* A file as it was when first seen. */
struct raw_file {
    const char *path;
    uint64_t size, first_block, lost_records;
    size_t windows;
};

struct block {
    const struct ebs_block_header *header;
    uint64_t offset; /* in the file */
    uint32_t length; /* of the records that are present */
};

/* Where a window found what, as offsets in the file. */
struct extent {
    uint64_t begin, end; /* of its blocks; 0 if it has none */
    uint64_t data_end;   /* of bytes after them that are not zero; 0 if there are none */
    uint64_t first_damage, damaged_bytes;
    bool open; /* the last block is not sealed */
    bool cut;  /* the file ends inside the last block */
};

/* A buffer that serves one window after another. */
struct window {
    uint8_t *bytes;
    GArray *blocks; /* of struct block, pointing into `bytes` */
    struct extent extent;
};

/* Reads the header. If the file is of no use, says why and returns false. Keeps `path`. */
bool raw_file_probe(struct raw_file *file, const char *path);

/* Returns a descriptor for window_read(), or says why not and returns -1. */
int raw_file_open(const struct raw_file *file);

void window_init(struct window *window);
void window_clear(struct window *window);
void window_read(struct window *window, const struct raw_file *file, int fd, size_t index);

/* Notes that the records of `block` cannot be decoded from `at` on. */
void window_reject(struct window *window, const struct block *block, const uint8_t *at);

/* Joins the extents of all of a file's windows, and says what is damaged or cut. */
struct extent raw_file_assess(const struct raw_file *file, const struct extent *extents);

#endif
