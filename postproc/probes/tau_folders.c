#include "postproc/probes/tau_folders.h"

#include "postproc/probes/metrics.h"
#include "postproc/write/tau.h"

#define MULTI "MULTI__"

enum { MAX_FOLDER_BYTES = 200 };

static const char *inside_profiles(const char *name) {
    g_autofree char *folder = g_build_filename(TAU_PROFILES_FOLDER, name, NULL);
    return g_intern_string(folder);
}

static const char *folder_of(const char *metric) {
    g_autoptr(GString) name = g_string_new(MULTI);
    append_text(name, metric, "");
    shorten_text(name, 0, MAX_FOLDER_BYTES);
    return inside_profiles(g_strdelimit(name->str, " /\\?%*:|\"<>=", '_'));
}

const char *tau_profiles_folder(const struct run *run) {
    g_autoptr(GPtrArray) metrics = run_metrics(run);
    return metrics->len > 1 ? folder_of(run_metric(run)) : TAU_PROFILES_FOLDER;
}

static void add_once(GArray *kinds, struct result_kind kind, const char *folder, bool written) {
    for (size_t i = 0; i < kinds->len; i++)
        if (g_array_index(kinds, struct result_kind, i).folder == folder) return;
    kind.folder = folder;
    kind.written = written;
    g_array_append_val(kinds, kind);
}

void add_tau_folders(GArray *kinds, struct result_kind profiles, const struct run *run,
                     const char *directory) {
    g_autoptr(GPtrArray) metrics = run_metrics(run);
    for (size_t i = 0; metrics->len > 1 && i < metrics->len; i++)
        add_once(kinds, profiles, folder_of(metrics->pdata[i]), true);
    g_autofree char *staging = g_strconcat(g_get_prgname(), ".partial", NULL);
    const char *const places[] = {".", staging};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(directory, places[i], TAU_PROFILES_FOLDER, NULL);
        g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
        for (const char *name; listing && (name = g_dir_read_name(listing));)
            if (g_str_has_prefix(name, MULTI))
                add_once(kinds, profiles, inside_profiles(name), false);
    }
    g_array_append_val(kinds, profiles);
}
