#include "postproc/read/raw_file.h"

#include "postproc/read/input.h"
#include "postproc/support/messages.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const uint64_t MAX_RAW_BYTES = (uint64_t)64 << 30;

enum {
    MAX_HEADER_BYTES = 4096,
    BLOCK_HEADER_BYTES = sizeof(struct ebs_block_header),
    MAX_SPAN = BLOCK_HEADER_BYTES + EBS_MAX_BLOCK_LENGTH,
    BUFFER_BYTES = 2 * WINDOW_BYTES + MAX_SPAN + EBS_BLOCK_ALIGNMENT,
    /* Bounds the work on a window of false headers. True blocks do not overlap, so stay below. */
    MAX_CHECKED_BYTES = 16 * BUFFER_BYTES,
};

static void add_damage(struct extent *extent, uint64_t offset, uint64_t bytes) {
    if (!bytes) return;
    if (!extent->damaged_bytes || offset < extent->first_damage) extent->first_damage = offset;
    extent->damaged_bytes += bytes;
}

static void add_block(struct window *window, struct block block) {
    struct extent *extent = &window->extent;
    if (extent->end)
        add_damage(extent, extent->end, block.offset - extent->end);
    else
        extent->begin = block.offset;
    extent->end = block.offset + ebs_block_span(block.length);
    extent->data_end = 0;
    g_array_append_val(window->blocks, block);
}

/* `size` bytes from `offset` are in the buffer; blocks may start in the first `limit` of them. */
static void find_blocks(struct window *window, uint64_t offset, size_t size, size_t limit) {
    struct block unchecked = {0}; /* open or cut: believed only if it is the last */
    size_t checked_bytes = 0;
    memset(window->bytes + size, 0, EBS_BLOCK_ALIGNMENT);
    for (size_t at = 0, step; at < MIN(size, limit); at += step) {
        const struct ebs_block_header *header = (const void *)(window->bytes + at);
        step = EBS_BLOCK_ALIGNMENT;
        if (memcmp(header, &(uint64_t){0}, step) == 0) continue;
        window->extent.data_end = offset + MIN(at + step, size);
        if (size - at < BLOCK_HEADER_BYTES || header->magic != EBS_BLOCK_MAGIC ||
            header->length > EBS_MAX_BLOCK_LENGTH || checked_bytes > MAX_CHECKED_BYTES)
            continue;
        size_t present = MIN(header->length, size - at - BLOCK_HEADER_BYTES);
        struct block block = {header, offset + at, present};
        if (!header->checksum || present < header->length) {
            unchecked = block;
            continue;
        }
        checked_bytes += present;
        if (ebs_block_checksum(header) != header->checksum) continue;
        add_block(window, block);
        unchecked.header = NULL;
        step = ebs_block_span(header->length);
    }
    if (!unchecked.header) return;
    add_block(window, unchecked);
    window->extent.open = !unchecked.header->checksum;
    window->extent.cut = unchecked.length < unchecked.header->length;
}

static bool is_hole(int fd, uint64_t begin, uint64_t end) {
    off_t data = lseek(fd, begin, SEEK_DATA);
    return data < 0 ? errno == ENXIO : (uint64_t)data >= end;
}

static void read_once(struct window *window, const struct raw_file *file, int fd, size_t index) {
    uint64_t begin = index ? (uint64_t)index * WINDOW_BYTES : file->first_block;
    uint64_t end = index + 1 < file->windows ? (uint64_t)(index + 1) * WINDOW_BYTES : file->size;
    window->extent = (struct extent){0};
    g_array_set_size(window->blocks, 0);
    if (index && is_hole(fd, begin, end)) return;
    size_t size = input_read(fd, file->path, window->bytes, end - begin + MAX_SPAN, begin);
    find_blocks(window, begin, size, end - begin);
}

void window_read(struct window *window, const struct raw_file *file, int fd, size_t index) {
    read_once(window, file, fd, index);
    /* A block that its running program sealed during our read looks damaged, but only once. */
    if (window->extent.damaged_bytes || window->extent.data_end) read_once(window, file, fd, index);
}

void window_reject(struct window *window, const struct block *block, const uint8_t *at) {
    size_t done = at - (const uint8_t *)block->header;
    if (block->length == block->header->length) /* a cut block is expected to end badly */
        add_damage(&window->extent, block->offset + done,
                   BLOCK_HEADER_BYTES + block->length - done);
}

void window_init(struct window *window) {
    *window = (struct window){.bytes = g_malloc(BUFFER_BYTES),
                              .blocks = g_array_new(FALSE, FALSE, sizeof(struct block))};
}

void window_clear(struct window *window) {
    g_free(window->bytes);
    g_array_unref(window->blocks);
}

static bool starts_with_blocks(const struct raw_file *file, int fd) {
    struct window window;
    window_init(&window);
    window_read(&window, file, fd, 0);
    bool found = window.blocks->len > 0;
    window_clear(&window);
    return found;
}

static bool read_header(struct raw_file *file, int fd) {
    struct ebs_raw_header header;
    if (file->size < sizeof header ||
        input_read(fd, file->path, &header, sizeof header, 0) < sizeof header) {
        say("%s: the file is cut short inside its header", file->path);
        return false;
    }
    bool has_magic = memcmp(header.magic, EBS_RAW_MAGIC, sizeof header.magic) == 0;
    if (has_magic && header.version != EBS_FORMAT_VERSION) {
        say("%s: format version %u is not known to this release", file->path, header.version);
        return false;
    }
    if (has_magic && header.size >= sizeof header && header.size % EBS_BLOCK_ALIGNMENT == 0 &&
        header.size <= MIN(file->size, MAX_HEADER_BYTES)) {
        file->first_block = header.size;
        file->lost_records = header.lost_records;
        return true;
    }
    file->first_block = sizeof header;
    bool usable = starts_with_blocks(file, fd);
    say(usable ? "%s: the header is damaged" : "%s: not a raw trace, or damaged throughout",
        file->path);
    return usable;
}

bool raw_file_probe(struct raw_file *file, const char *path) {
    *file = (struct raw_file){.path = path};
    int fd = input_open(path, MAX_RAW_BYTES, &file->size);
    if (fd < 0) return false;
    file->windows = MAX(1, file->size / WINDOW_BYTES);
    bool usable = read_header(file, fd);
    close(fd);
    return usable;
}

int raw_file_open(const struct raw_file *file) {
    uint64_t size_now;
    return input_open(file->path, UINT64_MAX, &size_now);
}

struct extent raw_file_assess(const struct raw_file *file, const struct extent *extents) {
    struct extent whole = {.begin = file->first_block, .end = file->first_block};
    for (const struct extent *part = extents; part < extents + file->windows; part++) {
        whole.data_end = MAX(whole.data_end, part->data_end);
        if (!part->end) continue;
        /* After an open block, a gap is what the program wrote since we read that block. */
        if (part->begin > whole.end && !whole.open)
            add_damage(&whole, whole.end, part->begin - whole.end);
        add_damage(&whole, part->first_damage, part->damaged_bytes);
        whole.end = part->end;
        whole.open = part->open;
        whole.cut = part->cut;
    }
    /* A kill can leave half a record after an open block, or half a header after a sealed one. */
    if (!whole.open && whole.data_end > whole.end + BLOCK_HEADER_BYTES)
        add_damage(&whole, whole.end, whole.data_end - whole.end);

    if (whole.damaged_bytes)
        say("%s: damaged at offset %" PRIu64 "; %" PRIu64 " bytes were skipped", file->path,
            whole.first_damage, whole.damaged_bytes);
    if (whole.cut) say("%s: the file is cut short inside a block", file->path);
    return whole;
}
