#include "postproc/probes/totals.h"

#include "postproc/probes/metrics.h"
#include "postproc/probes/probe_reader.h"
#include "postproc/support/arrays.h"
#include "postproc/support/messages.h"
#include "postproc/support/parallel.h"
#include "postproc/tree/selection.h"

#include <string.h>

void timer_total_add(struct timer_total *sum, const struct timer_total *part) {
    sum->calls += part->calls;
    sum->child_calls += part->child_calls;
    sum->inclusive += part->inclusive;
    sum->exclusive += part->exclusive;
    sum->nested += part->nested;
}

static int compare_names(const void *left, const void *right, void *data G_GNUC_UNUSED) {
    return strcmp(left, right);
}

void probe_totals_init(struct probe_totals *totals) {
    *totals = (struct probe_totals){.paths = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                    .events = g_tree_new_full(compare_names, NULL, NULL, g_free)};
}

void probe_totals_clear(struct probe_totals *totals) {
    g_hash_table_unref(totals->paths);
    g_tree_unref(totals->events);
}

static void add_path(void *stack, void *part, void *totals) {
    GHashTable *paths = ((struct probe_totals *)totals)->paths;
    struct timer_total *sum = g_hash_table_lookup(paths, stack);
    if (!sum) g_hash_table_insert(paths, stack, sum = g_new0(struct timer_total, 1));
    timer_total_add(sum, part);
}

static gboolean add_event(void *name, void *value, void *totals) {
    GTree *events = ((struct probe_totals *)totals)->events;
    const struct event_total *part = value;
    struct event_total *sum = g_tree_lookup(events, name);
    if (!sum) g_tree_insert(events, name, sum = g_new0(struct event_total, 1));
    sum->least = sum->count ? MIN(sum->least, part->least) : part->least;
    sum->most = sum->count ? MAX(sum->most, part->most) : part->most;
    sum->count += part->count;
    sum->sum += part->sum;
    sum->squares += part->squares;
    return FALSE;
}

static void read_path(struct probe_totals *totals, const struct probe_reader *reader,
                      struct raw_record *record, int field) {
    struct timer_total part = {0};
    part.calls = record_field(record);
    part.child_calls = record_field(record);
    for (int i = 0; i <= field; i++) {
        part.inclusive = record_field(record);
        part.exclusive = record_field(record);
        part.nested = record_field(record);
    }
    part.nested = MIN(part.nested, part.inclusive);
    uint32_t stack;
    if (!record->fields.failed && probe_reader_path(reader, &stack))
        add_path(GUINT_TO_POINTER(stack), &part, totals);
}

static double double_field(struct raw_record *record) {
    uint64_t bits = record_field(record);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void read_event(struct probe_totals *totals, const struct def *def,
                       struct raw_record *record) {
    const char *name = probe_text(def->probes.events, record_field(record));
    struct event_total part = {.count = record_field(record)};
    part.least = double_field(record);
    part.most = double_field(record);
    part.sum = double_field(record);
    part.squares = double_field(record);
    if (!record->fields.failed && part.count)
        add_event((void *)(name ? name : "[unknown]"), &part, totals);
}

void probe_totals_add_thread(struct probe_totals *totals, const struct profile *profile,
                             const struct thread *thread) {
    const struct def *def = &thread->process->def;
    if (!def->probes.timers && !def->probes.events) return;
    int field = metric_field(def, run_metric(profile->run));
    totals->has_amounts |= field >= 0;
    struct probe_reader reader;
    probe_reader_open(&reader, profile, thread);
    for (struct raw_record record; probe_reader_next(&reader, &record);) {
        if (record.type == EBS_RECORD_TIMER_TOTALS) read_path(totals, &reader, &record, field);
        if (record.type == EBS_RECORD_USER_EVENT) read_event(totals, def, &record);
    }
    probe_reader_close(&reader);
}

/* Threads are summed in groups of a fixed size, so that sums of doubles are the same for any -j. */
enum { GROUPS = 64 };

struct summing {
    const struct profile *profile;
    struct probe_totals groups[GROUPS];
};

static void sum_group(size_t group, unsigned worker G_GNUC_UNUSED, void *data) {
    struct summing *summing = data;
    probe_totals_init(&summing->groups[group]);
    for (size_t i = group; i < summing->profile->thread_count; i += GROUPS)
        probe_totals_add_thread(&summing->groups[group], summing->profile,
                                &summing->profile->threads[i]);
}

void probe_totals_add_all(struct probe_totals *totals, const struct profile *profile) {
    struct summing summing = {.profile = profile};
    size_t count = MIN(GROUPS, profile->thread_count);
    parallel_for(count, sum_group, &summing);
    for (struct probe_totals *group = summing.groups; group < summing.groups + count; group++) {
        totals->has_amounts |= group->has_amounts;
        g_hash_table_foreach(group->paths, add_path, totals);
        g_tree_foreach(group->events, add_event, totals);
        probe_totals_clear(group);
    }
}

/* The timer of just that name, or else all that it matches as a pattern. */
static void choose_timers(const GPtrArray *timers, const char *wanted, GHashTable *chosen) {
    enum { LISTED = 10 };
    for (size_t i = 0; i < timers->len; i++) {
        if (strcmp(bare_timer_name(timers->pdata[i]), wanted) != 0) continue;
        g_hash_table_add(chosen, timers->pdata[i]);
        return;
    }
    bool found = false;
    g_autoptr(GString) others = g_string_new(NULL);
    for (size_t i = 0, listed = 0; i < timers->len; i++) {
        const char *name = bare_timer_name(timers->pdata[i]);
        bool matches = name_matches(wanted, name);
        if (matches) g_hash_table_add(chosen, timers->pdata[i]);
        found |= matches;
        if (*name != '[' && listed++ <= LISTED)
            g_string_append_printf(others, ", %s", listed > LISTED ? "..." : name);
    }
    if (!found)
        fail("no timer matches \"%s\"; the run has %s", wanted,
             others->len ? others->str + 2 : "none");
}

bool *stacks_within_timers(const struct run *run, const struct trie *stacks,
                           const struct names *names, const struct selection *selection) {
    char **wanted = selection ? selection->timers : NULL;
    if (!wanted) return NULL;
    g_autoptr(GHashTable) chosen = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *wanted; wanted++) choose_timers(run->modules.timers.strings, *wanted, chosen);
    bool *within = NEW_ARRAY(bool, stacks->count);
    for (uint32_t i = 1; i < stacks->count; i++) {
        const struct frame *frame = names_frame(names, names->span_of_stack[i].first);
        const struct function *function = names_function(names, frame->function);
        within[i] = within[stacks->nodes[i].parent] ||
                    (function->mark == MARK_TIMER && g_hash_table_contains(chosen, function->name));
    }
    return within;
}
