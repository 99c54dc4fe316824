#include "postproc/write/tau_file.h"

#include "config.h"
#include "postproc/probes/metrics.h"

#include <inttypes.h>

/* pprof has fixed buffers for the metric's name and for a line. */
enum { MAX_METRIC_BYTES = 36, MAX_VALUE_BYTES = 2000, MAX_METADATA_BYTES = 32 << 10 };

static const struct {
    const char *name, *key;
} DEF_ATTRIBUTES[] = {
    {"Hostname", "host"},
    {"Node Name", "host"},
    {"Executable", "executable"},
    {"Command Line", "program"},
    {"CWD", "cwd"},
    {"Role", "role"},
    {"OS Name", "os-name"},
    {"OS Release", "os-release"},
    {"OS Version", "os-version"},
    {"OS Machine", "os-machine"},
    {"CPU Type", "cpu-type"},
    {"CPU Cores", "cpu-cores"},
    {"TAU_EBS_SOURCE", "source"},
};

void append_tau_metric(GString *text, const struct run *run) {
    size_t start = text->len;
    append_text(text, run_metric(run), " ");
    shorten_text(text, start, MAX_METRIC_BYTES);
}

static void append_element(GString *xml, const char *tag, const char *content) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_text(text, content, "");
    shorten_text(text, 0, MAX_VALUE_BYTES);
    g_autofree char *escaped = g_markup_escape_text(text->str, -1);
    g_string_append_printf(xml, "<%s>%s</%s>", tag, escaped, tag);
}

static void add_text(GString *xml, const char *name, const char *value) {
    if (!value || xml->len > MAX_METADATA_BYTES) return;
    append_element(g_string_append(xml, "<attribute>"), "name", name);
    append_element(xml, "value", value);
    g_string_append(xml, "</attribute>");
}

static void add_number(GString *xml, const char *name, uint64_t value) {
    g_autofree char *text = g_strdup_printf("%" PRIu64, value);
    add_text(xml, name, text);
}

static void add_times(GString *xml, const struct thread *thread) {
    if (!thread->tally.last_us) return;
    uint64_t start = process_epoch_us(thread->process, thread->tally.first_us);
    uint64_t end = process_epoch_us(thread->process, thread->tally.last_us);
    g_autofree char *local = format_date(start, TRUE);
    g_autofree char *utc = format_date(start, FALSE);
    add_number(xml, "Starting Timestamp", start);
    add_number(xml, "Ending Timestamp", end);
    add_number(xml, "Timestamp", end);
    add_text(xml, "Local Time", local);
    add_text(xml, "UTC Time", utc);
}

static void add_thread(GString *xml, const struct thread *thread) {
    const struct tally *tally = &thread->tally;
    if (thread->process->def.has_rank) add_number(xml, "Rank", thread->process->def.rank);
    add_number(xml, "pid", thread->process->pid);
    add_number(xml, "tid", tally->kernel_tid);
    add_text(xml, "Trace File", base_name(thread->path));
    g_autofree char *taken = g_strdup_printf("TAU_EBS_SAMPLES_TAKEN_%u", thread->place);
    g_autofree char *dropped = g_strdup_printf("TAU_EBS_SAMPLES_DROPPED_TAU_%u", thread->place);
    add_number(xml, taken, tally->samples + tally->ticks + tally->dropped);
    add_number(xml, dropped, tally->dropped);
}

static gboolean add_metadata(void *name, void *value, void *xml) {
    if (strcmp(name, "Metric Name") != 0) add_text(xml, name, value); /* ParaProf would obey it */
    return FALSE;
}

static void add_process(GString *xml, const struct def *def) {
    for (size_t i = 0; i < G_N_ELEMENTS(DEF_ATTRIBUTES); i++)
        add_text(xml, DEF_ATTRIBUTES[i].name, def_value(def, DEF_ATTRIBUTES[i].key, NULL));
    const char *memory_kb = def_value(def, "memory-kb", NULL);
    g_autofree char *memory = memory_kb ? g_strconcat(memory_kb, " kB", NULL) : NULL;
    add_text(xml, "Memory Size", memory);
    add_number(xml, "TAU_EBS_PERIOD", def->period);

    GHashTableIter settings;
    g_hash_table_iter_init(&settings, def->settings);
    for (void *name, *value; g_hash_table_iter_next(&settings, &name, &value);)
        if (strcmp(name, "TAU_EBS_SOURCE") != 0 && strcmp(name, "TAU_EBS_PERIOD") != 0)
            add_text(xml, name, value);
    if (def->probes.metadata) g_tree_foreach(def->probes.metadata, add_metadata, xml);
}

void tau_file_open(struct result_file *file, const struct results *results, const char *folder,
                   const struct profile *profile, const struct thread *thread, size_t rows,
                   const struct tau_timers *timers) {
    g_autofree char *name =
        g_strdup_printf("%s/profile.%u.0.%u", folder, thread->node, thread->place);
    result_open(file, results, name);
    GString *text = file->text;
    g_string_printf(text, "%zu templated_functions_MULTI_", rows + timers->row_count + 1);
    append_tau_metric(text, profile->run);
    g_string_append(text,
                    "\n# Name Calls Subrs Excl Incl ProfileCalls # <metadata>"
                    "<attribute>" TAU_PROFILE_SIGNATURE PACKAGE_VERSION "</value></attribute>");
    add_text(text, "Metric Name", run_metric(profile->run));
    add_text(text, "Run", profile->run->id);
    add_thread(text, thread);
    add_times(text, thread);
    add_process(text, &thread->process->def);
    g_string_append(text, "</metadata>\n\"" ROOT_TIMER);
    append_tau_values(text, profile, &timers->root, "TAU_UTILITY");
    g_string_append(text, timers->rows->str);
}

static void append_weight(GString *text, const struct profile *profile, uint64_t weight) {
    bool is_time = !profile->run->counts_events;
    append_number(g_string_append_c(text, ' '), is_time ? weight / 1000 : weight);
    if (!is_time || weight % 1000 == 0) return;
    append_number(text, 1000 + weight % 1000);
    text->str[text->len - 4] = '.';
}

void append_tau_values(GString *text, const struct profile *profile,
                       const struct timer_total *total, const char *groups) {
    append_number(g_string_append(text, "\" "), total->calls);
    append_number(g_string_append_c(text, ' '), total->child_calls);
    append_weight(text, profile, total->exclusive);
    append_weight(text, profile, total->inclusive);
    g_string_append(text, " 0 GROUP=\"");
    g_string_append(text, groups);
    g_string_append(text, "\" \n");
}

void tau_file_end_row(struct result_file *file, const struct profile *profile, struct cost total,
                      uint64_t self, const char *groups) {
    append_tau_values(file->text, profile,
                      &(struct timer_total){total.count, 0, total.weight, self, 0}, groups);
    result_spill(file);
}

void tau_file_close(struct result_file *file, const struct tau_timers *timers) {
    g_string_append(g_string_append(file->text, "0 aggregates\n"), timers->events->str);
    result_close(file);
}
