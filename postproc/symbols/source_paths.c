#include "postproc/symbols/source_paths.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct source_paths {
    GHashTable *normal; /* by the path as DWARF spells it */
    GString *joined;
};

struct source_paths *source_paths_new(void) {
    struct source_paths *paths = g_new(struct source_paths, 1);
    paths->normal = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    paths->joined = g_string_new(NULL);
    return paths;
}

void source_paths_free(struct source_paths *paths) {
    g_hash_table_unref(paths->normal);
    g_string_free(paths->joined, true);
    g_free(paths);
}

static char *normalize(const char *path) {
    if (g_path_is_absolute(path)) {
        char *plain = g_canonicalize_filename(path, NULL);
        /* ".." after a symbolic link does not undo it. */
        char *real = strstr(path, "/../") && !g_file_test(plain, G_FILE_TEST_EXISTS)
                         ? realpath(path, NULL)
                         : NULL;
        if (!real) return plain;
        g_free(plain);
        return real;
    }
    /* Packages are built with relative paths. Some lead out of their unknown root. */
    static const char root[] = "/unknown root/";
    g_autofree char *rooted = g_canonicalize_filename(path, root);
    return g_strdup(g_str_has_prefix(rooted, root) ? rooted + strlen(root) : path);
}

const char *source_paths_join(struct source_paths *paths, const char *base, const char *directory,
                              const char *name) {
    GString *joined = g_string_assign(paths->joined, base);
    const char *parts[] = {directory, name};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i][0] == '/') g_string_truncate(joined, 0);
        if (parts[i][0] && joined->len) g_string_append_c(joined, '/');
        g_string_append(joined, parts[i]);
    }
    char *path = g_hash_table_lookup(paths->normal, joined->str);
    if (!path) {
        path = normalize(joined->str);
        g_hash_table_insert(paths->normal, g_strdup(joined->str), path);
    }
    return path;
}
