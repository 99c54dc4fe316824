#include "postproc/report/source_text.h"

#include "postproc/symbols/sources.h"

#include <sys/stat.h>

enum { MAX_BYTES = 16 << 20, TAB_WIDTH = 8 };

static char *clean_line(const char *start, const char *end) {
    GString *line = g_string_sized_new(end - start);
    for (const char *at = start; at < end; at++) {
        if (*at == '\t')
            g_string_append_printf(line, "%*s", (int)(TAB_WIDTH - line->len % TAB_WIDTH), "");
        else
            g_string_append_c(line, *at);
    }
    return g_strchomp(g_string_free(line, FALSE));
}

/* In whole seconds, which is all that some file systems keep. Reproducible builds date their
 * binaries to the epoch's first second, and 0 is for a time that is not known. */
static bool is_newer(const struct source_file *file, const struct module_identity *module) {
    uint64_t built_s = module->mtime_ns / 1000 / G_USEC_PER_SEC;
    return built_s > 1 && file->edited_us / G_USEC_PER_SEC > built_s;
}

struct source_text source_text_read(const struct run *run, uint32_t module, const char *path) {
    const struct module_identity *binary = modules_get(&run->modules, module);
    struct source_file file = source_locate(binary, path, run->start_epoch_us);
    g_autofree char *found = file.path, *bytes = NULL;
    struct stat status;
    size_t size;
    if (!found || stat(found, &status) != 0 || status.st_size > MAX_BYTES ||
        !g_file_get_contents(found, &bytes, &size, NULL) || strlen(bytes) != size)
        return (struct source_text){0};

    GPtrArray *lines = g_ptr_array_new();
    for (const char *at = bytes + (g_str_has_prefix(bytes, "\xef\xbb\xbf") ? 3 : 0); *at;) {
        const char *end = strchrnul(at, '\n');
        g_ptr_array_add(lines, clean_line(at, end));
        at = end + (*end == '\n');
    }
    size_t count = lines->len;
    g_ptr_array_add(lines, NULL);
    bool changed = run->start_epoch_us && file.edited_us > run->start_epoch_us;
    return (struct source_text){(char **)g_ptr_array_free(lines, FALSE), count, changed,
                                is_newer(&file, binary)};
}

void source_text_clear(struct source_text *text) { g_strfreev(text->lines); }
