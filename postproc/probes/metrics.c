#include "postproc/probes/metrics.h"

#include "postproc/support/messages.h"

#include <string.h>

bool def_is_sampled(const struct def *def) {
    return strcmp(def_value(def, "source", ""), "none") != 0;
}

bool run_is_sampled(const struct run *run) { return def_is_sampled(run->def); }

static bool source_counts_events(const struct def *def) {
    return strcmp(def_value(def, "unit", "us"), "us") != 0;
}

const char *source_metric(const struct def *def) {
    const char *source = def_value(def, "source", "unknown");
    return source_counts_events(def)        ? source
           : strcmp(source, "cputime") == 0 ? "CPU_TIME"
                                            : "TIME";
}

const char *run_metric(const struct run *run) {
    return run->metric ? run->metric : source_metric(run->def);
}

static void add_once(GPtrArray *names, const char *name) {
    for (size_t i = 0; i < names->len; i++)
        if (g_ascii_strcasecmp(names->pdata[i], name) == 0) return;
    g_ptr_array_add(names, (void *)name);
}

GPtrArray *run_metrics(const struct run *run) {
    GPtrArray *names = g_ptr_array_new();
    add_once(names, source_metric(run->def));
    if (run->modules.timer_groups->len) add_once(names, "TIME");
    for (size_t field = 0; field < EBS_MAX_METRICS; field++) {
        const char *text = probe_text(run->def->probes.metrics, field);
        if (text) add_once(names, probe_name(text));
    }
    return names;
}

int metric_field(const struct def *def, const char *name) {
    for (int field = 0; field < EBS_MAX_METRICS; field++) {
        const char *text = probe_text(def->probes.metrics, field);
        if (text && g_ascii_strcasecmp(probe_name(text), name) == 0) return field;
    }
    return strcmp(name, "TIME") == 0 ? 0 : -1;
}

void run_use_metric(struct run *run, const char *name) {
    g_autoptr(GPtrArray) names = run_metrics(run);
    for (size_t i = 0; i < names->len; i++) {
        if (g_ascii_strcasecmp(names->pdata[i], name) != 0) continue;
        run->metric = i ? names->pdata[i] : NULL;
        const char *text =
            i ? probe_text(run->def->probes.metrics, metric_field(run->def, run->metric)) : NULL;
        run->counts_events =
            i ? text && !g_str_has_prefix(text, "ns ") : source_counts_events(run->def);
        return;
    }
    g_ptr_array_add(names, NULL);
    fail("run %s has no metric \"%s\", only %s; TAU_METRICS records others", run->id, name,
         g_strjoinv(", ", (char **)names->pdata));
}

bool run_weighs_timers(const struct run *run) {
    return !run_is_sampled(run) ||
           (g_strcmp0(run->metric, "TIME") == 0 && !probe_text(run->def->probes.metrics, 0));
}

struct event_source event_source_of(const struct run *run, const struct process *process) {
    struct event_source source = {.map = process->map, .counts_events = run->counts_events};
    /* A clock's samples tell where the CPU time went better than readings between them do. */
    bool has_clock = !source_counts_events(run->def) && run_is_sampled(run);
    if (run->metric && has_clock && strcmp(run->metric, "CPU_TIME") == 0) {
        source.weighing = WEIGH_CPU_TIME;
    } else if (run->metric || !run_is_sampled(run)) {
        source.weighing = run_weighs_timers(run) ? WEIGH_TIMERS : WEIGH_COUNTERS;
        source.field = metric_field(&process->def, run_metric(run));
        source.counts_events = true;
    }
    return source;
}
