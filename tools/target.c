#include "tools/target.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

const char *target_find(const char *command) {
    static char path[PATH_MAX];
    struct stat file;
    const char *search = strchr(command, '/') ? "" : getenv("PATH");
    if (!search) search = "/bin:/usr/bin";
    do {
        int length = (int)strcspn(search, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, search, length ? "/" : "", command);
        if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0) return path;
        search += length;
    } while (*search++);
    return NULL;
}

static bool read_at(int descriptor, void *into, size_t size, uint64_t offset) {
    return pread(descriptor, into, size, (off_t)offset) == (ssize_t)size;
}

static bool has_runtime_note(int descriptor, const Elf64_Phdr *segment) {
    static const char note[] = "\4\0\0\0\0\0\0\0\0\0\0\0ebs";
    char notes[4096];
    return segment->p_filesz <= sizeof notes &&
           read_at(descriptor, notes, segment->p_filesz, segment->p_offset) &&
           memmem(notes, segment->p_filesz, note, sizeof note);
}

/* That tells the loader itself, which has no interpreter either, from a static PIE. */
static bool has_soname(int descriptor, const Elf64_Phdr *segment) {
    Elf64_Dyn entry;
    for (uint64_t at = 0; at < segment->p_filesz; at += sizeof entry) {
        if (!read_at(descriptor, &entry, sizeof entry, segment->p_offset + at)) break;
        if (entry.d_tag == DT_SONAME) return true;
    }
    return false;
}

static const char *elf_obstacle(int descriptor) {
    Elf64_Ehdr header;
    if (!read_at(descriptor, &header, sizeof header, 0) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != ELFCLASS64) return "it is a 32-bit program";
    Elf64_Phdr segment;
    for (unsigned i = 0; i < header.e_phnum; i++) {
        if (!read_at(descriptor, &segment, sizeof segment, header.e_phoff + i * sizeof segment) ||
            segment.p_type == PT_INTERP ||
            (segment.p_type == PT_DYNAMIC && has_soname(descriptor, &segment)) ||
            (segment.p_type == PT_NOTE && has_runtime_note(descriptor, &segment)))
            return NULL;
    }
    return "it is statically linked; link it with `pkg-config --static --libs ebs`";
}

const char *target_obstacle(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) return NULL;
    if ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
        (file.st_mode & S_ISGID && file.st_gid != getgid()) ||
        (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0))
        return "it is setuid, setgid or has capabilities; run a plain copy of it";
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) return NULL;
    const char *obstacle = elf_obstacle(descriptor);
    close(descriptor);
    return obstacle;
}
