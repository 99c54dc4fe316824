#include "postproc/symbols/locate.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "postproc/symbols/elsewhere.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

static struct elf_file *keep_if(struct elf_file *file, bool wanted) {
    if (wanted) return file;
    elf_file_close(file);
    return NULL;
}

static bool has_build_id(const struct elf_file *file, const char *build_id) {
    return file && build_id && g_strcmp0(file->build_id, build_id) == 0;
}

static struct elf_file *open_build(const char *path, const char *build_id) {
    struct elf_file *file = elf_file_open(path, NULL);
    return keep_if(file, has_build_id(file, build_id));
}

static struct elf_file *ask_debuginfod(const char *kind, const char *build_id) {
    g_autofree char *path = debuginfod_fetch(kind, build_id, NULL);
    return path ? open_build(path, build_id) : NULL;
}

static struct elf_file *open_vdso(const char *build_id) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header) return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    struct elf_file *file = elf_file_from_image(memcpy(g_malloc(size), header, size), size);
    return keep_if(file, has_build_id(file, build_id));
}

/* A copy has a time of its own. */
static struct elf_file *open_recorded(const struct module_identity *identity, const char *path,
                                      bool is_copy, const char **cause) {
    struct elf_file *file = elf_file_open(path, cause);
    if (!file) return NULL;
    if (identity->build_id) {
        *cause = "It is not the build that ran (its build-id differs)";
        return keep_if(file, has_build_id(file, identity->build_id));
    }
    *cause = "It is not the build that ran (its size or modification time differs)";
    return keep_if(file, file->size == identity->size &&
                             (is_copy || file->mtime_ns == identity->mtime_ns));
}

static struct elf_file *search_for_moved(const struct module_identity *identity) {
    g_autoptr(GPtrArray) paths = search_path_matches("EBS_BINARY_PATH", identity->path);
    const char *cause = NULL;
    struct elf_file *file = NULL;
    for (size_t i = 0; i < paths->len && !file; i++)
        file = open_recorded(identity, paths->pdata[i], true, &cause);
    return file ? file : ask_debuginfod("executable", identity->build_id);
}

struct elf_file *locate_binary(const struct module_identity *identity, char **problem) {
    struct elf_file *file = NULL;
    if (g_str_equal(identity->path, "[anon]")) return NULL;
    if (g_str_equal(identity->path, "[vdso]")) {
        if (!(file = open_vdso(identity->build_id)))
            *problem =
                g_strdup("No names for [vdso]: This machine has another kernel than the run had.");
        return file;
    }

    const char *cause = NULL, *override_cause = NULL;
    if (identity->override_path)
        file = open_recorded(identity, identity->override_path, true, &override_cause);
    if (!file) file = open_recorded(identity, identity->path, false, &cause);
    if (!file) file = search_for_moved(identity);
    if (file) return file;
    *problem = override_cause
                   ? g_strdup_printf("No names for %s: %s. Also tried %s: %s.", identity->path,
                                     cause, identity->override_path, override_cause)
                   : g_strdup_printf("No names for %s: %s.", identity->path, cause);
    return NULL;
}

static char **debug_directories(void) {
    g_autofree char *list = g_strjoin(":", SYSTEM_DEBUG_DIRECTORY, getenv("EBS_DEBUG_PATH"), NULL);
    return g_strsplit(list, ":", -1);
}

static struct elf_file *search_build_id_directories(const char *build_id) {
    if (!build_id || strlen(build_id) < 4) return NULL;
    g_auto(GStrv) roots = debug_directories();
    struct elf_file *file = NULL;
    for (char **root = roots; *root && !file; root++) {
        g_autofree char *path =
            g_strdup_printf("%s/.build-id/%.2s/%s.debug", *root, build_id, build_id + 2);
        file = open_build(path, build_id);
    }
    return file;
}

static bool has_checksum(const struct elf_file *file, uint32_t checksum) {
    size_t size;
    const char *bytes = elf_rawfile(file->elf, &size);
    return bytes && libdeflate_crc32(0, bytes, size) == checksum;
}

static struct elf_file *open_link_target(const struct elf_file *binary, const char *directory,
                                         const char *subdirectory, const char *name,
                                         uint32_t checksum) {
    g_autofree char *path = g_build_filename(directory, subdirectory, name, NULL);
    struct elf_file *file = elf_file_open(path, NULL);
    struct section section;
    if (!file) return NULL;
    /* The link may have the binary's own name, and so lead back to it. */
    if (section_find(file->elf, ".gnu_debuglink", &section) && file->size == binary->size)
        return keep_if(file, false);
    return keep_if(file, binary->build_id ? has_build_id(file, binary->build_id)
                                          : has_checksum(file, checksum));
}

static struct elf_file *follow_debuglink(const struct elf_file *binary) {
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
    if (!name) return NULL;
    g_autofree char *directory = elf_file_directory(binary);
    struct elf_file *file = open_link_target(binary, directory, "", name, checksum);
    if (!file) file = open_link_target(binary, directory, ".debug", name, checksum);
    g_auto(GStrv) roots = debug_directories();
    for (char **root = roots; *root && !file; root++)
        file = open_link_target(binary, *root, directory, name, checksum);
    return file;
}

struct elf_file *locate_debug_file(const struct elf_file *binary) {
    struct elf_file *file = search_build_id_directories(binary->build_id);
    if (!file) file = follow_debuglink(binary);
    return file ? file : ask_debuginfod("debuginfo", binary->build_id);
}

struct elf_file *locate_shared_debug_file(const struct elf_file *debug, const char *name,
                                          const char *build_id) {
    g_autofree char *directory = elf_file_directory(debug);
    g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "" : directory, name, NULL);
    struct elf_file *file = open_build(path, build_id);
    if (!file) file = search_build_id_directories(build_id);

    /* A debug package that is unpacked elsewhere still names the system's directory. */
    if (g_str_has_prefix(name, SYSTEM_DEBUG_DIRECTORY)) {
        g_auto(GStrv) roots = debug_directories();
        for (char **root = roots; *root && !file; root++) {
            g_autofree char *moved =
                g_strconcat(*root, name + strlen(SYSTEM_DEBUG_DIRECTORY), NULL);
            file = open_build(moved, build_id);
        }
    }
    return file ? file : ask_debuginfod("debuginfo", build_id);
}
