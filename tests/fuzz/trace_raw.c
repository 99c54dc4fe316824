#include "postproc/read/raw_file.h"
#include "tests/fuzz/trace_files.h"

#include <string.h>

/* No mutation finds a checksum, so a checksum of 1 asks for the right one. */
static void seal_blocks(uint8_t *bytes, size_t size) {
    for (size_t at = 0; at + sizeof(struct ebs_block_header) <= size; at += EBS_BLOCK_ALIGNMENT) {
        struct ebs_block_header *block = (void *)(bytes + at);
        if (block->magic == EBS_BLOCK_MAGIC && block->checksum == 1 &&
            ebs_block_span(block->length) <= size - at)
            block->checksum = ebs_block_checksum(block);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *bytes = memcpy(g_malloc(size + 1), data, size);
    seal_blocks(bytes, size);
    struct raw_file file;
    if (raw_file_probe(&file, replace_trace_file("raw", bytes, size))) read_trace_files();
    g_free(bytes);
    return 0;
}
