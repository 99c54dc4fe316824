#include "postproc/symbols/elsewhere.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

GPtrArray *search_path_matches(const char *variable, const char *path) {
    GPtrArray *matches = g_ptr_array_new_with_free_func(g_free);
    const char *list = getenv(variable);
    g_auto(GStrv) roots = g_strsplit(list ? list : "", ":", -1);
    for (const char *tail = path; tail && *tail; tail = strchr(tail + 1, '/')) {
        for (char **root = roots; *root; root++) {
            g_autofree char *candidate = g_build_filename(*root, tail, NULL);
            if (**root && g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
                g_ptr_array_add(matches, g_steal_pointer(&candidate));
        }
    }
    return matches;
}

/* The client is loaded only when asked for: with curl and TLS it takes longer than a report. */
char *debuginfod_fetch(const char *kind, const char *build_id, const char *source) {
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!build_id || !servers || !*servers) return NULL;
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    if (!library) return NULL;
    g_autofree char *name = g_strconcat("debuginfod_find_", kind, NULL);
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const char *, int, char **) = dlsym(library, name);
    int (*find_source)(void *, const char *, int, const char *, char **) = dlsym(library, name);
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin();
    if (!client) return NULL;
    char *path = NULL;
    int descriptor =
        source ? find_source(client, build_id, 0, source, &path) : find(client, build_id, 0, &path);
    end(client);
    if (descriptor < 0) return NULL;
    close(descriptor);
    return path;
}
