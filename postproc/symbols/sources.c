#include "postproc/symbols/sources.h"

#include "postproc/symbols/elsewhere.h"
#include "postproc/symbols/pack.h"

char *source_locate(const struct module_identity *module, const char *name) {
    char *packed = packed_source_find(name);
    if (packed) return packed;
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR)) return g_strdup(name);
    g_autoptr(GPtrArray) moved = search_path_matches("EBS_SOURCE_PATH", name);
    return moved->len ? g_strdup(moved->pdata[0])
                      : debuginfod_fetch("source", module->build_id, name);
}
