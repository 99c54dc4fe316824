#include "runtime/process/loaded_elf.h"

#include <elf.h>

#include "runtime/system/system.h"

enum { ELF_MAGIC = 0x464c457f, GNU_NOTE_NAME = 0x554e47, MAX_BUILD_ID = 64 };

struct image {
    const Elf64_Phdr *segments, *end;
    uintptr_t bias;
};

static struct byte_range range_of(const struct image *image, const Elf64_Phdr *segment) {
    uintptr_t start = image->bias + segment->p_vaddr;
    return (struct byte_range){start, start + segment->p_filesz};
}

/* The loaded, readable segment that holds `address`, or an empty range. */
static struct byte_range segment_around(const struct image *image, uintptr_t address) {
    for (const Elf64_Phdr *segment = image->segments; segment < image->end; segment++) {
        struct byte_range range = range_of(image, segment);
        /* A file that someone mapped by hand may lack what its headers promise. */
        if (segment->p_type == PT_LOAD && address >= range.start && address < range.end &&
            word_is_readable(range.start & ~(uintptr_t)3) &&
            word_is_readable(address & ~(uintptr_t)3) &&
            word_is_readable((range.end - 1) & ~(uintptr_t)3))
            return range;
    }
    return (struct byte_range){0};
}

static struct byte_range if_loaded(const struct image *image, const Elf64_Phdr *segment) {
    struct byte_range range = range_of(image, segment);
    return range.end <= segment_around(image, range.start).end && range.start < range.end
               ? range
               : (struct byte_range){0};
}

static bool open_image(struct byte_range first_page, struct image *image) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)first_page.start;
    if (!header || !word_equals(first_page.start, ELF_MAGIC) ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_phoff % 8)
        return false;
    struct cursor file = cursor_at(first_page, first_page.start + header->e_phoff);
    struct cursor table = cursor_take(&file, header->e_phnum * sizeof(Elf64_Phdr));
    if (table.failed || !word_is_readable(table.end - 4)) return false; /* beyond the file's end */
    *image = (struct image){(const Elf64_Phdr *)table.at, (const Elf64_Phdr *)table.end, 0};
    for (const Elf64_Phdr *segment = image->segments; segment < image->end; segment++) {
        if (segment->p_type != PT_LOAD) continue;
        image->bias = first_page.start - (segment->p_vaddr - segment->p_offset);
        return true;
    }
    return false;
}

static bool find_code(const struct image *image, const struct mapping *mapping,
                      struct byte_range *code) {
    for (const Elf64_Phdr *segment = image->segments; segment < image->end; segment++) {
        *code = range_of(image, segment);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && code->start < code->end &&
            code->start - segment->p_offset == mapping->range.start - mapping->offset &&
            code->start < mapping->range.end && code->end > mapping->range.start)
            return true;
    }
    return false;
}

static void find_build_id(struct byte_range notes, uint64_t alignment, struct byte_range *found) {
    struct cursor cursor = cursor_at(notes, notes.start);
    while (cursor.at < cursor.end) {
        uint64_t name_size = cursor_unsigned(&cursor, 4), size = cursor_unsigned(&cursor, 4);
        uint64_t type = cursor_unsigned(&cursor, 4);
        struct cursor name = cursor_take(&cursor, name_size);
        cursor_take(&cursor, -cursor.at % alignment);
        struct cursor content = cursor_take(&cursor, size);
        if (type == NT_GNU_BUILD_ID && cursor_unsigned(&name, 4) == GNU_NOTE_NAME && size >= 4 &&
            size <= MAX_BUILD_ID && !content.failed)
            *found = (struct byte_range){content.at, content.end};
        cursor_take(&cursor, -cursor.at % alignment);
    }
}

static void describe(const struct image *image, struct loaded_elf *elf) {
    elf->bias = image->bias;
    for (const Elf64_Phdr *segment = image->segments; segment < image->end; segment++) {
        if (segment->p_type == PT_NOTE)
            find_build_id(if_loaded(image, segment), segment->p_align == 8 ? 8 : 4, &elf->build_id);
        if (segment->p_type == PT_GNU_EH_FRAME) elf->tables.header = if_loaded(image, segment);
    }
    elf->tables.frames = segment_around(image, cfi_frames_address(elf->tables.header));
    /* Failing a build-id, the unwind index ends with an offset that depends on all before it. */
    elf->witness_address = elf->build_id.start & ~(uintptr_t)3;
    if (!elf->witness_address && elf->tables.frames.start)
        elf->witness_address = (elf->tables.header.end - 8) & ~(uintptr_t)3;
    if (!elf->witness_address) elf->witness_address = (uintptr_t)&image->segments->p_filesz;
}

bool loaded_elf_read(const struct mapping *mapping, struct loaded_elf *elf) {
    *elf = (struct loaded_elf){0};
    for (int i = 0; i < MAX_FILE_STARTS; i++) {
        struct image image;
        if (!open_image(mapping->file_starts[i], &image) || !find_code(&image, mapping, &elf->code))
            continue;
        describe(&image, elf);
        return true;
    }
    return false;
}
