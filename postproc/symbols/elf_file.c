#include "postproc/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

__attribute__((constructor)) static void start_libelf(void) { elf_version(EV_CURRENT); }

char *build_id_text(const void *bytes, size_t size) {
    GString *text = g_string_sized_new(2 * size);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(text, false);
}

/* Returns the cause of a failure, or NULL. */
static const char *identify(struct elf_file *file) {
    GElf_Ehdr header;
    if (elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &header))
        return "Not an ELF file";
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return "Not a 64-bit little-endian ELF file";
    const void *build_id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &build_id);
    if (size > 0) file->build_id = build_id_text(build_id, size);
    return NULL;
}

static const char *map_file(struct elf_file *file) {
    struct stat status;
    if (stat(file->path, &status) != 0) return g_strerror(errno);
    if (!S_ISREG(status.st_mode)) return "Not a regular file";
    file->descriptor = open(file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0) return g_strerror(errno);
    file->size = status.st_size;
    file->mtime_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
    file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    return identify(file);
}

struct elf_file *elf_file_open(const char *path, const char **cause) {
    struct elf_file *file = g_new(struct elf_file, 1);
    *file = (struct elf_file){.path = g_strdup(path), .descriptor = -1};
    const char *failure = map_file(file);
    if (!failure) return file;
    if (cause) *cause = failure;
    elf_file_close(file);
    return NULL;
}

struct elf_file *elf_file_from_image(void *image, size_t size) {
    struct elf_file *file = g_new(struct elf_file, 1);
    *file = (struct elf_file){
        .elf = elf_memory(image, size), .size = size, .descriptor = -1, .image = image};
    if (!identify(file)) return file;
    elf_file_close(file);
    return NULL;
}

void elf_file_detach(struct elf_file *file) {
    if (!file || file->descriptor < 0) return;
    elf_cntl(file->elf, ELF_C_FDREAD); /* reads nothing unless the file could not be mapped */
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(file->descriptor);
    file->descriptor = -1;
}

void elf_file_close(struct elf_file *file) {
    if (!file) return;
    elf_end(file->elf);
    if (file->descriptor >= 0) close(file->descriptor);
    g_free(file->image);
    g_free(file->path);
    g_free(file->build_id);
    g_free(file);
}

char *elf_file_directory(const struct elf_file *file) {
    g_autofree char *real = file->path ? realpath(file->path, NULL) : NULL;
    return g_path_get_dirname(real ? real : "/");
}

bool section_next(Elf *elf, struct section *section) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0) return false;
    while ((section->handle = elf_nextscn(elf, section->handle))) {
        if (!gelf_getshdr(section->handle, &section->header)) continue;
        section->name = elf_strptr(elf, names, section->header.sh_name);
        if (section->name) return true;
    }
    return false;
}

bool section_find(Elf *elf, const char *name, struct section *section) {
    for (*section = (struct section){0}; section_next(elf, section);)
        if (section->header.sh_type != SHT_NOBITS && g_str_equal(section->name, name)) return true;
    return false;
}

struct cursor section_bytes(const struct section *section) {
    const Elf_Data *data = elf_rawdata(section->handle, NULL);
    if (!data || !data->d_buf) return (struct cursor){0};
    const uint8_t *bytes = data->d_buf;
    return (struct cursor){.at = bytes, .end = bytes + data->d_size};
}
