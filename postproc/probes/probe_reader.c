#include "postproc/probes/probe_reader.h"

#include "postproc/read/map_file.h"

#include <unistd.h>

void probe_reader_open(struct probe_reader *reader, const struct profile *profile,
                       const struct thread *thread) {
    reader->profile = profile;
    reader->thread = thread;
    reader->fd = thread->file.windows ? raw_file_open(&thread->file) : -1;
    reader->next_window = reader->next_block = 0;
    reader->decoder = (struct decoder){0};
    window_init(&reader->window);
}

void probe_reader_close(struct probe_reader *reader) {
    if (reader->fd >= 0) close(reader->fd);
    window_clear(&reader->window);
}

static uint64_t keep_address(void *data G_GNUC_UNUSED, uint64_t address) { return address; }

static bool next_block(struct probe_reader *reader) {
    const struct raw_file *file = &reader->thread->file;
    while (reader->next_block == reader->window.blocks->len) {
        if (reader->fd < 0 || reader->next_window == file->windows) return false;
        window_read(&reader->window, file, reader->fd, reader->next_window++);
        reader->next_block = 0;
    }
    reader->decoder =
        decoder_start(&g_array_index(reader->window.blocks, struct block, reader->next_block++),
                      &reader->frames, keep_address, NULL);
    return true;
}

bool probe_reader_next(struct probe_reader *reader, struct raw_record *record) {
    do {
        while (!reader->decoder.input.failed && decode_record(&reader->decoder, record))
            if (record->type < EBS_TAG_STACK) return true;
    } while (next_block(reader));
    return false;
}

bool probe_reader_path(const struct probe_reader *reader, uint32_t *stack) {
    *stack = TRIE_ROOT;
    for (size_t i = 0; i < reader->decoder.depth; i++) {
        uint64_t address = reader->frames.stack[i];
        const struct mapping *mapping = map_find(reader->thread->process->map, address, 0);
        uint64_t site = mapping ? make_site(mapping->module, address - mapping->bias) : 0;
        if (!site_is_timer(site)) return false;
        if (!(*stack = trie_find(&reader->profile->stacks, *stack, site))) return false;
    }
    return true;
}
