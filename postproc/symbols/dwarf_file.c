/* libdw would inflate every section on opening, with zlib. We hand it an ELF image of only those
 * that we read, inflated by libdeflate, which takes a fraction of the time. */
#include "postproc/symbols/dwarf_file.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <sys/mman.h>

static const char *const wanted[] = {
    ".debug_info",    ".debug_abbrev", ".debug_str",      ".debug_str_offsets",
    ".debug_addr",    ".debug_line",   ".debug_line_str", ".debug_ranges",
    ".debug_aranges", ".debug_types",  ".debug_rnglists", ".gnu_debugaltlink",
};
enum { WANTED_COUNT = G_N_ELEMENTS(wanted), MAX_DEFLATE_RATIO = 1032, HUGE_PAGE = 2 << 20 };

/* Section 0 is null, and section 1 holds the names. */
struct image_head {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2 + WANTED_COUNT];
    char names[1 + WANTED_COUNT][24];
};

struct contents {
    struct cursor bytes;
    uint64_t size; /* in the image */
    uint64_t flags;
    bool deflated;
};

static struct contents find_contents(Elf *elf, const char *name) {
    struct section section;
    if (!section_find(elf, name, &section)) return (struct contents){0};
    struct cursor bytes = section_bytes(&section);
    uint64_t stored = bytes.end - bytes.at;
    GElf_Chdr header;
    if (stored > sizeof header && (section.header.sh_flags & SHF_COMPRESSED)) {
        memcpy(&header, bytes.at, sizeof header);
        if (header.ch_type == ELFCOMPRESS_ZLIB) {
            cursor_take(&bytes, sizeof header);
            uint64_t size = MIN(header.ch_size, stored * MAX_DEFLATE_RATIO);
            return (struct contents){.bytes = bytes, .size = size, .deflated = true};
        }
    }
    return (struct contents){.bytes = bytes, .size = stored, .flags = section.header.sh_flags};
}

static bool unpack(const struct contents *contents, uint8_t *destination) {
    if (!contents->deflated) {
        memcpy(destination, contents->bytes.at, contents->size);
        return true;
    }
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater &&
                libdeflate_zlib_decompress(inflater, contents->bytes.at,
                                           contents->bytes.end - contents->bytes.at, destination,
                                           contents->size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

static struct elf_file *inflate_sections(Elf *elf) {
    struct image_head head = {0};
    gelf_getehdr(elf, &head.header);
    head.header.e_phoff = head.header.e_phnum = 0;
    head.header.e_shoff = offsetof(struct image_head, sections);
    head.header.e_shnum = G_N_ELEMENTS(head.sections);
    head.header.e_shstrndx = 1;
    head.sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                    .sh_offset = offsetof(struct image_head, names),
                                    .sh_size = sizeof head.names};
    struct contents contents[WANTED_COUNT];
    uint64_t size = sizeof head;
    for (int i = 0; i < WANTED_COUNT; i++) {
        contents[i] = find_contents(elf, wanted[i]);
        if (!contents[i].size) continue;
        g_strlcpy(head.names[1 + i], wanted[i], sizeof *head.names);
        head.sections[2 + i] = (Elf64_Shdr){.sh_name = (1 + i) * sizeof *head.names,
                                            .sh_type = SHT_PROGBITS,
                                            .sh_flags = contents[i].flags,
                                            .sh_offset = size,
                                            .sh_size = contents[i].size};
        size += (contents[i].size + 7) & ~UINT64_C(7);
    }

    void *memory;
    if (posix_memalign(&memory, HUGE_PAGE, size) != 0) return NULL;
    uint8_t *image = memory;
    madvise(image, size - size % HUGE_PAGE, MADV_HUGEPAGE); /* page faults rival the inflating */
    memcpy(image, &head, sizeof head);
    for (int i = 0; i < WANTED_COUNT; i++) {
        if (contents[i].size && !unpack(&contents[i], image + head.sections[2 + i].sh_offset)) {
            g_free(image);
            return NULL;
        }
    }
    return elf_file_from_image(image, size);
}

/* Old linkers rename the sections that they compress. */
static bool find_debug_section(Elf *elf, const char *name, struct section *section) {
    g_autofree char *compressed_name = g_strconcat(".z", name + 1, NULL);
    return section_find(elf, name, section) || section_find(elf, compressed_name, section);
}

static struct cursor debug_section(Elf *elf, const char *name) {
    struct section section;
    if (!find_debug_section(elf, name, &section) || (section.header.sh_flags & SHF_COMPRESSED))
        return (struct cursor){0};
    return section_bytes(&section);
}

bool has_dwarf(const struct elf_file *file) {
    struct section section;
    return find_debug_section(file->elf, ".debug_info", &section);
}

bool dwarf_file_open(struct dwarf_file *result, const struct elf_file *file) {
    *result = (struct dwarf_file){0};
    Elf *elf = file->elf;
    if (find_contents(elf, ".debug_info").deflated) {
        if (!(result->inflated = inflate_sections(elf))) return false;
        elf = result->inflated->elf;
    }
    if (!(result->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL))) return false;
    result->lines = debug_section(elf, ".debug_line");
    result->line_strings = debug_section(elf, ".debug_line_str");
    result->strings = debug_section(elf, ".debug_str");
    return true;
}

void dwarf_file_close(struct dwarf_file *file) {
    dwarf_end(file->dwarf);
    elf_file_close(file->inflated);
}
