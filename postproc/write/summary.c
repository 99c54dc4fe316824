#include "postproc/support/arrays.h"
#include "postproc/support/messages.h"
#include "postproc/tree/selection.h"
#include "postproc/write/report.h"

#include <inttypes.h>

struct totals {
    struct tally tally;
    uint64_t threads, lost_records, damaged_bytes, unfinished;
    uint64_t first_epoch_us, last_epoch_us;
};

static struct totals add_up(const struct profile *profile) {
    struct totals totals = {.first_epoch_us = UINT64_MAX};
    for (size_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        tally_add(&totals.tally, &thread->tally);
        totals.threads += MAX(1, thread->tally.threads);
        totals.lost_records += thread->file.lost_records;
        totals.damaged_bytes += thread->damaged_bytes;
        totals.unfinished += !thread->tally.ended;
        if (!thread->tally.last_us) continue;
        uint64_t first = process_epoch_us(thread->process, thread->tally.first_us);
        uint64_t last = process_epoch_us(thread->process, thread->tally.last_us);
        totals.first_epoch_us = MIN(totals.first_epoch_us, first);
        totals.last_epoch_us = MAX(totals.last_epoch_us, last);
    }
    return totals;
}

G_GNUC_PRINTF(2, 3) static void add_line(GPtrArray *lines, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(lines, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void add_size(GPtrArray *lines, const struct run *run, const struct totals *totals) {
    size_t ranks = run_count_ranks(run, NULL), processes = run->processes->len;
    g_autoptr(GString) text = g_string_new("Size:       ");
    if (ranks) g_string_append_printf(text, "%zu rank%s, ", ranks, plural(ranks));
    g_string_append_printf(text, "%zu process%s, %" PRIu64 " thread%s", processes,
                           processes == 1 ? "" : "es", totals->threads, plural(totals->threads));
    if (totals->last_epoch_us >= totals->first_epoch_us)
        g_string_append_printf(text, ", %.3f s from start to end",
                               (double)(totals->last_epoch_us - totals->first_epoch_us) / 1e6);
    add_line(lines, "%s", text->str);
}

static void add_measures(GPtrArray *lines, const struct profile *profile,
                         const struct totals *totals) {
    const struct run *run = profile->run;
    const struct tally *tally = &totals->tally;
    g_autofree char *date = format_date(run->start_epoch_us, TRUE);
    add_line(lines, "Program:    %s", def_value(run->def, "executable", "unknown"));
    add_line(lines, "Run:        %s, started %s", run->id, date);
    add_size(lines, run, totals);
    add_line(lines, "Source:     %s, period %" PRIu64 " %s",
             def_value(run->def, "source", "unknown"), profile_units(profile, run_period(run)),
             run->counts_events ? "events" : "us");

    double cpu_seconds = (double)tally->cpu_ns / 1e9;
    g_autofree char *rate =
        tally->cpu_ns ? g_strdup_printf(" in %.3f s of CPU time: %.0f per CPU second", cpu_seconds,
                                        (double)(tally->samples + tally->ticks) / cpu_seconds)
                      : g_strdup("");
    add_line(lines, "Rate:       %" PRIu64 " sample%s and %" PRIu64 " tick%s%s", tally->samples,
             plural(tally->samples), tally->ticks, plural(tally->ticks), rate);
    if (profile->selection && profile->selection->description)
        add_line(lines, "Selected:   %s", profile->selection->description);
    if (run->counts_events)
        add_line(lines, "Total:      %" PRIu64 " events", profile->weight);
    else
        add_line(lines, "Total:      %.3f s over all threads", (double)profile->weight / 1e9);
}

static void add_notes(GPtrArray *lines, const struct run *run) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < run->processes->len; i++) {
        const GPtrArray *notes = ((struct process *)run->processes->pdata[i])->def.notes;
        for (size_t k = 0; k < notes->len; k++)
            if (g_hash_table_add(seen, notes->pdata[k]))
                add_line(lines, "Note:       %s", (char *)notes->pdata[k]);
    }
}

/* What no output can show by itself. */
static void add_losses(GPtrArray *lines, const struct profile *profile,
                       const struct totals *totals) {
    g_autoptr(GString) missing = g_string_new(NULL);
    run_count_ranks(profile->run, missing);
    if (missing->len) add_line(lines, "Missing:    no trace of rank %s", missing->str);
    if (totals->lost_records)
        add_line(lines, "Lost:       %" PRIu64 " record%s that could not be written",
                 totals->lost_records, plural(totals->lost_records));
}

/* What the reader has told on stderr, file by file. */
static void add_damage(GPtrArray *lines, const struct profile *profile,
                       const struct totals *totals) {
    if (profile->unreadable_files)
        add_line(lines, "Lost:       %zu raw file%s missing or unreadable",
                 profile->unreadable_files, plural(profile->unreadable_files));
    if (totals->damaged_bytes)
        add_line(lines, "Lost:       %" PRIu64 " damaged byte%s", totals->damaged_bytes,
                 plural(totals->damaged_bytes));
    if (totals->unfinished)
        add_line(lines, "Cut short:  %" PRIu64 " thread%s, killed or still running",
                 totals->unfinished, plural(totals->unfinished));
}

static void add_share(GPtrArray *lines, const struct profile *profile, const char *label,
                      uint64_t weight, const char *meaning) {
    if (weight)
        add_line(lines, "%-11s %.2f%% %s", label, 100.0 * (double)weight / (double)profile->weight,
                 meaning);
}

/* What shows in the stacks as marked or nameless frames. */
static void add_blind_spots(GPtrArray *lines, const struct profile *profile) {
    const struct names *names = &profile->names;
    g_autofree bool *is_cut = NEW_ARRAY(bool, profile->stacks.count);
    uint64_t cut = 0, unsampled = 0, unnamed = 0;
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const struct trie_node *node = &profile->stacks.nodes[i];
        const struct frame *frame = names_frame(names, names->span_of_stack[i].first);
        uint64_t weight = profile->costs[i].weight;
        is_cut[i] = is_cut[node->parent] || node->label == MARK_CUT;
        if (is_cut[i]) cut += weight;
        if (node->label == MARK_UNSAMPLED) unsampled += weight;
        if (!names_function(names, frame->function)->named) unnamed += weight;
    }
    add_share(lines, profile, "Unsampled:", unsampled, "has no sample: [unsampled]");
    add_share(lines, profile, "Cut stacks:", cut, "does not reach the thread's root: [cut]");
    add_share(lines, profile, "No symbols:", unnamed, "is in code without a name");
}

static void write_lines(FILE *out, const GPtrArray *lines) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < lines->len; i++) {
        append_text(g_string_truncate(text, 0), lines->pdata[i], "");
        fprintf(out, "%s\n", text->str);
    }
}

void write_summary(FILE *out, const struct profile *profile) {
    struct totals totals = add_up(profile);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    add_measures(lines, profile, &totals);
    size_t without_losses = lines->len;
    add_losses(lines, profile, &totals);
    add_damage(lines, profile, &totals);
    if (lines->len == without_losses) add_line(lines, "Lost:       nothing");
    if (totals.tally.dropped)
        add_line(lines, "Dropped:    %" PRIu64 " sample%s inside the sampler; the time is counted",
                 totals.tally.dropped, plural(totals.tally.dropped));
    add_blind_spots(lines, profile);
    add_notes(lines, profile->run);
    write_lines(out, lines);
}

void say_losses(const struct profile *profile) {
    struct totals totals = add_up(profile);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    add_losses(lines, profile, &totals);
    add_notes(lines, profile->run);
    for (size_t i = 0; i < lines->len; i++) {
        g_auto(GStrv) parts = g_strsplit(lines->pdata[i], ":", 2);
        say("%s: %s", parts[0], g_strchug(parts[1]));
    }
}

void write_runs(FILE *out, const GPtrArray *runs) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    int width = 0;
    for (size_t i = 0; i < runs->len; i++)
        width = MAX(width, (int)strlen(((struct run *)runs->pdata[i])->id));
    add_line(lines, "%-*s  %-25s  ranks  processes  program", width, "run", "started");
    for (size_t i = 0; i < runs->len; i++) {
        const struct run *run = runs->pdata[i];
        g_autofree char *date = format_date(run->start_epoch_us, TRUE);
        add_line(lines, "%-*s  %-25s  %5zu  %9u  %s", width, run->id, date,
                 run_count_ranks(run, NULL), run->processes->len,
                 def_value(run->def, "executable", "unknown"));
    }
    write_lines(out, lines);
}

void write_result_path(FILE *out, const char *purpose, const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    add_line(lines, "%s: %s", purpose, path);
    write_lines(out, lines);
}
