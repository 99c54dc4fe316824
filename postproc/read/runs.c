#include "postproc/read/runs.h"

#include "postproc/probes/metrics.h"
#include "postproc/read/clocks.h"
#include "postproc/read/map_file.h"
#include "postproc/support/messages.h"
#include "runtime/trace/rank_list.h"

#include <inttypes.h>
#include <string.h>

#define UNKNOWN_RUN "unknown"

enum { DEFAULT_PERIOD = 1000 };

static void run_free(void *data) {
    struct run *run = data;
    g_free(run->id);
    g_ptr_array_unref(run->processes);
    modules_clear(&run->modules);
    g_free(run);
}

/* Tells apart the launches that share a `run` value. It must see processes in order of start. */
struct launch_counter {
    GHashTable *launch_of_leader, *launches_of_rank;
};

static char *name_run(struct launch_counter *counter, const struct def *def) {
    const char *id = def_value(def, "run", UNKNOWN_RUN);
    if (strcmp(def_value(def, "run-reused", "0"), "1") != 0) return g_strdup(id);
    g_autofree char *rank = g_strdup_printf("%d %" PRIu64 " %s", def->has_rank, def->rank, id);
    g_autofree char *leader = g_strconcat(rank, "\n", def_value(def, "leader", ""), NULL);
    unsigned launch = GPOINTER_TO_UINT(g_hash_table_lookup(counter->launch_of_leader, leader));
    if (!launch) {
        launch = GPOINTER_TO_UINT(g_hash_table_lookup(counter->launches_of_rank, rank)) + 1;
        g_hash_table_insert(counter->launches_of_rank, g_strdup(rank), GUINT_TO_POINTER(launch));
        g_hash_table_insert(counter->launch_of_leader, g_strdup(leader), GUINT_TO_POINTER(launch));
    }
    return launch == 1 ? g_strdup(id) : g_strdup_printf("%s+%u", id, launch - 1);
}

static int compare_ranks(const void *left, const void *right) {
    const struct def *a = &(*(struct process *const *)left)->def;
    const struct def *b = &(*(struct process *const *)right)->def;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return b->has_rank - a->has_rank;
}

static void order_processes(struct run *run) {
    g_ptr_array_sort(run->processes, compare_ranks); /* stable: they were in order of start */
    void **all = run->processes->pdata;
    for (size_t first = 0, end; first < run->processes->len; first = end) {
        size_t leader = first;
        for (end = first; end < run->processes->len; end++) {
            if (compare_ranks(&all[first], &all[end]) != 0) break;
            if (process_is_leader(all[end])) leader = end;
        }
        void *moved = all[leader];
        memmove(&all[first + 1], &all[first], (leader - first) * sizeof *all);
        all[first] = moved;
    }
    run->def = &((struct process *)all[0])->def;
    for (size_t i = 1; i < run->processes->len && !def_value(run->def, "unit", NULL); i++)
        run->def = &((struct process *)all[i])->def;
    for (size_t i = 0; i < run->processes->len && !run_is_sampled(run); i++) {
        const struct def *def = &((struct process *)all[i])->def;
        if (def_value(def, "unit", NULL) && def_is_sampled(def)) run->def = def;
    }
    run->counts_events = strcmp(def_value(run->def, "unit", "us"), "us") != 0;
}

/* A process whose def file is lost joins the only run if it supplies a rank that the run lacks.
 * Any other might come from another launch, so it is kept apart. */
static void adopt_unknown(GPtrArray *runs) {
    if (runs->len != 2) return;
    struct run *unknown = runs->pdata[0], *known = runs->pdata[1];
    if (strcmp(unknown->id, UNKNOWN_RUN) != 0) return;
    g_autoptr(GHashTable) ranks = g_hash_table_new(g_int64_hash, g_int64_equal);
    const struct def *known_def = &((struct process *)known->processes->pdata[0])->def;
    for (size_t i = 0; i < known->processes->len; i++)
        g_hash_table_add(ranks, &((struct process *)known->processes->pdata[i])->def.rank);
    for (size_t i = unknown->processes->len; i-- > 0;) {
        struct process *process = unknown->processes->pdata[i];
        if (!known_def->has_rank || !g_hash_table_add(ranks, &process->def.rank)) continue;
        process->def.has_rank = true;
        process->def.start_us = known_def->start_us;
        process->def.start_epoch_us = known_def->start_epoch_us;
        g_ptr_array_add(known->processes, g_ptr_array_remove_index(unknown->processes, i));
    }
    if (!unknown->processes->len) g_ptr_array_remove_index(runs, 0);
}

GPtrArray *runs_group(const GPtrArray *processes) {
    GPtrArray *runs = g_ptr_array_new_with_free_func(run_free);
    g_autoptr(GHashTable) run_of_id = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) leaders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) ranks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct launch_counter counter = {leaders, ranks};
    for (size_t i = 0; i < processes->len; i++) {
        struct process *process = processes->pdata[i];
        g_autofree char *id = name_run(&counter, &process->def);
        struct run *run = g_hash_table_lookup(run_of_id, id);
        if (!run) {
            run = g_new0(struct run, 1);
            run->id = g_steal_pointer(&id);
            run->processes = g_ptr_array_new();
            modules_init(&run->modules);
            g_hash_table_insert(run_of_id, run->id, run);
            g_ptr_array_add(runs, run);
        }
        if (!run->start_epoch_us) run->start_epoch_us = process->def.start_epoch_us;
        g_ptr_array_add(run->processes, process);
    }
    adopt_unknown(runs);
    for (size_t i = 0; i < runs->len; i++) order_processes(runs->pdata[i]);
    return runs;
}

struct run *runs_choose(const GPtrArray *runs, const char *id) {
    if (!id) {
        struct run *newest = runs->pdata[runs->len - 1];
        if (runs->len > 1)
            say("using the newest of %u runs, %s; --list-runs shows the others, and --run ID "
                "chooses one",
                runs->len, newest->id);
        return newest;
    }
    for (size_t i = 0; i < runs->len; i++)
        if (strcmp(((struct run *)runs->pdata[i])->id, id) == 0) return runs->pdata[i];
    fail("there is no run \"%s\"; --list-runs shows the runs", id);
}

static const char *measure_of(const struct def *def) {
    return def_value(def, "unit", NULL) && def_is_sampled(def) ? source_metric(def) : NULL;
}

static const char *setting_of(const struct def *def, const char *name) {
    const char *value = g_getenv(name);
    if (!value || !*value) value = def_setting(def, name);
    return value && *value ? value : NULL;
}

static void override_executable(struct run *run, const struct process *process) {
    const char *override = setting_of(&process->def, "TAU_EBS_EXE");
    if (!override) return;
    const char *executable = def_value(&process->def, "executable", "");
    for (size_t i = 0; i < process->map->len; i++) {
        uint32_t module = g_array_index(process->map, struct mapping, i).module;
        if (strcmp(modules_get(&run->modules, module)->path, executable) == 0)
            modules_override(&run->modules, module, override);
    }
}

void run_load(struct run *run) {
    size_t kept = 0;
    for (size_t i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        const char *measure = measure_of(&process->def);
        if (measure && g_strcmp0(measure, measure_of(run->def)) != 0) {
            say("process %u is left out: it measured %s, and the rest of the run %s", process->pid,
                measure, measure_of(run->def));
            continue;
        }
        g_autofree char *path = process_shared_path(process, "map");
        process->map = map_read(path, &run->modules);
        probe_definitions_map(&process->def.probes, process->map, &run->modules);
        override_executable(run, process);
        run->processes->pdata[kept++] = process;
    }
    g_ptr_array_set_size(run->processes, kept);
    clocks_align(run);
}

const char *run_setting(const struct run *run, const char *name) {
    return setting_of(run->def, name);
}

uint64_t run_period(const struct run *run) {
    uint64_t period = run->def->period ? run->def->period : DEFAULT_PERIOD;
    return run->counts_events ? period : period * 1000;
}

static void append_range(GString *list, uint64_t first, uint64_t end) {
    if (!list || first >= end) return;
    g_string_append_printf(list, "%s%" PRIu64, list->len ? ", " : "", first);
    if (end > first + 1) g_string_append_printf(list, "-%" PRIu64, end - 1);
}

/* Those that TAU_EBS_RANKS left out are not missing. Only the first few stretches are named. */
static void append_chosen(GString *list, const struct run *run, uint64_t first, uint64_t end) {
    enum { MAX_LIST_BYTES = 1000, MAX_STEPS = 1 << 20 };
    const char *chosen = def_setting(run->def, "TAU_EBS_RANKS");
    uint64_t next;
    if (!list || !chosen || !ebs_next_listed_rank(chosen, first, &next)) {
        append_range(list, first, end);
        return;
    }
    for (size_t steps = 0; next < end && list->len < MAX_LIST_BYTES;) {
        uint64_t last = first = next;
        while (ebs_next_listed_rank(chosen, last + 1, &next) && next == last + 1 && next < end &&
               ++steps < MAX_STEPS)
            last++;
        append_range(list, first, last + 1);
    }
}

size_t run_count_ranks(const struct run *run, GString *missing) {
    uint64_t next = 0, expected = 0;
    size_t count = 0;
    for (size_t i = 0; i < run->processes->len; i++) {
        const struct def *def = &((struct process *)run->processes->pdata[i])->def;
        expected = MAX(expected, def->ranks);
        if (!def->has_rank || def->rank < next) continue;
        append_chosen(missing, run, next, def->rank);
        next = def->rank + 1;
        count++;
    }
    append_chosen(missing, run, next, expected);
    return count;
}
