#include "postproc/read/processes.h"

#include "postproc/support/messages.h"
#include "postproc/support/parallel.h"
#include "runtime/trace/format.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NUMBER "\\.(0|[1-9][0-9]{0,8})"

char *process_path(const struct process *process, const char *kind, unsigned tid) {
    g_autofree char *name = g_strdup_printf(EBS_FILE_PREFIX "%s.%u.%u.%u.%u", kind, process->pid,
                                            process->nid, process->cid, tid);
    return g_build_filename(process->directory, name, NULL);
}

char *process_shared_path(const struct process *process, const char *kind) {
    for (size_t i = 0; i < process->tids->len; i++) {
        char *path = process_path(process, kind, g_array_index(process->tids, unsigned, i));
        if (access(path, F_OK) == 0) return path;
        g_free(path);
    }
    return process_path(process, kind, 0);
}

bool process_is_leader(const struct process *process) {
    return strcmp(def_value(&process->def, "role", "leader"), "leader") == 0;
}

static void process_free(void *data) {
    struct process *process = data;
    if (!process) return;
    g_free(process->directory);
    g_array_unref(process->tids);
    def_clear(&process->def);
    if (process->map) g_array_unref(process->map);
    g_free(process);
}

struct file_name {
    unsigned number[4]; /* pid, nid, cid, tid */
};

static int compare_names(const void *left, const void *right) {
    const struct file_name *a = left, *b = right;
    for (size_t i = 0; i < G_N_ELEMENTS(a->number); i++)
        if (a->number[i] != b->number[i]) return a->number[i] < b->number[i] ? -1 : 1;
    return 0;
}

static GArray *list_traces(const char *directory) {
    DIR *listing = opendir(directory);
    if (!listing) fail("%s: %s", directory, g_strerror(errno));
    g_autoptr(GRegex) pattern =
        g_regex_new("^\\Q" EBS_FILE_PREFIX "\\E(?:raw|def|map)" NUMBER NUMBER NUMBER NUMBER "\\z",
                    G_REGEX_RAW, 0, NULL);
    GArray *names = g_array_new(FALSE, FALSE, sizeof(struct file_name));
    for (const struct dirent *entry; (entry = readdir(listing));) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, entry->d_name, 0, &match)) continue;
        struct file_name name;
        for (int i = 0, start; i < (int)G_N_ELEMENTS(name.number); i++) {
            g_match_info_fetch_pos(match, i + 1, &start, NULL);
            name.number[i] = strtoul(entry->d_name + start, NULL, 10);
        }
        g_array_append_val(names, name);
    }
    closedir(listing);
    g_array_sort(names, compare_names);
    return names;
}

static void add_directory(GPtrArray *processes, const char *directory) {
    g_autoptr(GArray) names = list_traces(directory);
    if (!names->len) say("%s: holds no " EBS_FILE_PREFIX "raw.* files", directory);
    struct process *process = NULL;
    for (size_t i = 0; i < names->len; i++) {
        const struct file_name *name = &g_array_index(names, struct file_name, i);
        if (i && compare_names(name - 1, name) == 0) continue;
        unsigned pid = name->number[0], nid = name->number[1], cid = name->number[2];
        if (!process || process->pid != pid || process->nid != nid || process->cid != cid) {
            process = g_new(struct process, 1);
            *process = (struct process){.directory = g_strdup(directory),
                                        .pid = pid,
                                        .nid = nid,
                                        .cid = cid,
                                        .tids = g_array_new(FALSE, FALSE, sizeof(unsigned))};
            def_init(&process->def);
            g_ptr_array_add(processes, process);
        }
        g_array_append_val(process->tids, name->number[3]);
    }
}

static void read_def(size_t index, unsigned worker G_GNUC_UNUSED, void *data) {
    struct process *process = ((GPtrArray *)data)->pdata[index];
    g_autofree char *path = process_shared_path(process, "def");
    def_read(&process->def, path);
    if (!process->def.has_rank && process->nid) {
        process->def.has_rank = true;
        process->def.rank = process->nid;
    }
}

/* A trace that was copied into a second directory must not count twice. */
static void drop_copies(GPtrArray *processes) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < processes->len; i++) {
        struct process *process = g_steal_pointer(&processes->pdata[i]);
        const struct def *def = &process->def;
        char *key = g_strdup_printf("%u %u %u %" PRIu64 " %s", process->pid, process->nid,
                                    process->cid, def->start_epoch_us, def_value(def, "host", ""));
        if (g_hash_table_add(seen, key) || !def->start_epoch_us) {
            processes->pdata[kept++] = process;
        } else {
            say("%s: holds copies of traces already read; they count once", process->directory);
            process_free(process);
        }
    }
    g_ptr_array_set_size(processes, kept);
}

static int compare_starts(const void *left, const void *right) {
    uint64_t a = (*(struct process *const *)left)->def.start_epoch_us;
    uint64_t b = (*(struct process *const *)right)->def.start_epoch_us;
    return (a > b) - (a < b);
}

GPtrArray *processes_find(char *const *directories) {
    GPtrArray *processes = g_ptr_array_new_with_free_func(process_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    for (; *directories; directories++) {
        char *real = realpath(*directories, NULL);
        if (!real) fail("%s: %s", *directories, g_strerror(errno));
        if (g_hash_table_add(seen, real)) add_directory(processes, *directories);
    }
    if (!processes->len) fail("no traces found; record some with: tau_exec -ebs PROGRAM");
    parallel_for(processes->len, read_def, processes);
    drop_copies(processes);
    g_ptr_array_sort(processes, compare_starts);
    return processes;
}
