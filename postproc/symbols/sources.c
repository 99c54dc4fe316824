#include "postproc/symbols/sources.h"

#include "postproc/symbols/elsewhere.h"

#include <sys/stat.h>

struct source_file source_locate(const struct module_identity *module, const char *name,
                                 uint64_t run_start_us) {
    struct source_file file = packed_source_find(name, run_start_us);
    if (file.path) return file;
    struct stat status;
    if (stat(name, &status) == 0 && S_ISREG(status.st_mode)) {
        file.path = g_strdup(name);
        file.edited_us =
            MAX(0, status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000);
        return file;
    }
    /* The date of a copy says nothing. */
    g_autoptr(GPtrArray) moved = search_path_matches("EBS_SOURCE_PATH", name);
    file.path =
        moved->len ? g_strdup(moved->pdata[0]) : debuginfod_fetch("source", module->build_id, name);
    return file;
}
