/* An ELF file that is open for reading. */
#ifndef EBS_SYMBOLS_ELF_FILE_H
#define EBS_SYMBOLS_ELF_FILE_H

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "postproc/symbols/cursor.h"

struct elf_file {
    Elf *elf;
    char *path;     /* NULL for an image in memory */
    char *build_id; /* lower-case hexadecimal, or NULL */
    uint64_t size, mtime_ns;
    int descriptor; /* or -1 */
    void *image;
};

/* Never blocks on a FIFO or a device. On failure returns NULL, and sets `*cause`, unless `cause` is
 * NULL, to a static text. */
struct elf_file *elf_file_open(const char *path, const char **cause);

/* Takes over `image`, which is from malloc. NULL if it is not ELF. */
struct elf_file *elf_file_from_image(void *image, size_t size);

/* Gives up the descriptor; the contents stay readable. Both accept NULL. */
void elf_file_detach(struct elf_file *file);
void elf_file_close(struct elf_file *file);

/* Absolute, with symbolic links resolved; to be freed with g_free. */
char *elf_file_directory(const struct elf_file *file);

struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
};

/* Steps through the sections, starting from a zeroed `section`. */
bool section_next(Elf *elf, struct section *section);

/* Finds a section that has contents in the file. */
bool section_find(Elf *elf, const char *name, struct section *section);

/* Empty if the section has no contents, or they cannot be read. */
struct cursor section_bytes(const struct section *section);

/* To be freed with g_free. */
char *build_id_text(const void *bytes, size_t size);

#endif
