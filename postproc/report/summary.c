#include "postproc/report/summary.h"

#include "postproc/probes/metrics.h"
#include "postproc/read/clocks.h"
#include "postproc/support/arrays.h"
#include "postproc/support/messages.h"
#include "postproc/tree/selection.h"

#include <inttypes.h>

enum { MINOR_PERCENT = 5 };

struct totals {
    struct tally tally;
    uint64_t threads, lost_records, damaged_bytes, unfinished;
    uint64_t first_epoch_us, last_epoch_us;
    const struct def *paused; /* of a process that was not recorded throughout, or NULL */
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
        if (thread->tally.pauses && !totals.paused) totals.paused = &thread->process->def;
        if (!thread->tally.last_us) continue;
        uint64_t first = process_epoch_us(thread->process, thread->tally.first_us);
        uint64_t last = process_epoch_us(thread->process, thread->tally.last_us);
        totals.first_epoch_us = MIN(totals.first_epoch_us, first);
        totals.last_epoch_us = MAX(totals.last_epoch_us, last);
    }
    return totals;
}

double elapsed_seconds(const struct profile *profile) {
    struct totals totals = add_up(profile);
    return (double)(totals.last_epoch_us - MIN(totals.first_epoch_us, totals.last_epoch_us)) / 1e6;
}

static void add_size(struct report *report, const struct totals *totals) {
    const struct profile *profile = report->profile;
    size_t ranks = 0, processes = 0;
    for (size_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        processes += !i || thread[-1].process != thread->process;
        ranks += (!i || thread[-1].node != thread->node) && thread->process->def.has_rank;
    }
    ADD_FACT(report, false, "Size",
             "%s%zu process%s, %" PRIu64 " thread%s, %.3f s from start to end",
             ranks ? report_printf(report, "%zu rank%s, ", ranks, plural(ranks)) : "", processes,
             processes == 1 ? "" : "es", totals->threads, plural(totals->threads),
             elapsed_seconds(profile));
}

static void add_hosts(struct report *report, const struct run *run, bool only_if_doubtful) {
    bool doubtful;
    g_autofree char *hosts = clocks_describe(run, &doubtful);
    if (hosts && (doubtful || !only_if_doubtful)) ADD_FACT(report, !doubtful, "Hosts", "%s", hosts);
}

static void add_metrics(struct report *report, const struct run *run) {
    g_autoptr(GPtrArray) others = run_metrics(run);
    g_ptr_array_remove(others, (void *)run_metric(run));
    if (!others->len) return;
    g_ptr_array_add(others, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)others->pdata);
    ADD_FACT(report, false, "Metric", "%s; --metric also takes %s", run_metric(run), list);
}

static void add_measures(struct report *report, const struct profile *profile,
                         const struct totals *totals) {
    const struct run *run = profile->run;
    const struct tally *tally = &totals->tally;
    g_autofree char *date = format_date(run->start_epoch_us, TRUE);
    ADD_FACT(report, false, "Program", "%s", def_value(run->def, "executable", "unknown"));
    ADD_FACT(report, true, "Run", "%s, started %s", run->id, date);
    add_size(report, totals);
    add_hosts(report, run, false);
    add_metrics(report, run);
    if (!run_is_sampled(run)) {
        ADD_FACT(report, false, "Source", "timers alone; TAU_SAMPLING=1 adds samples");
        return;
    }
    ADD_FACT(report, true, "Source", "%s, period %" PRIu64 " %s",
             def_value(run->def, "source", "unknown"),
             run_period(run) / (run->counts_events ? 1 : 1000), def_value(run->def, "unit", "us"));

    double cpu_seconds = (double)tally->cpu_ns / 1e9;
    g_autofree char *rate =
        tally->cpu_ns ? g_strdup_printf(" in %.3f s of CPU time: %.0f per CPU second", cpu_seconds,
                                        (double)(tally->samples + tally->ticks) / cpu_seconds)
                      : g_strdup("");
    ADD_FACT(report, true, "Rate", "%" PRIu64 " sample%s and %" PRIu64 " tick%s%s", tally->samples,
             plural(tally->samples), tally->ticks, plural(tally->ticks), rate);
}

static void add_notes(struct report *report, const struct run *run, bool of_losses) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < run->processes->len; i++) {
        const struct def *def = &((struct process *)run->processes->pdata[i])->def;
        const GPtrArray *notes = of_losses ? def->losses : def->notes;
        for (size_t k = 0; k < notes->len; k++)
            if (g_hash_table_add(seen, notes->pdata[k]))
                ADD_FACT(report, false, of_losses ? "Lost" : "Note", "%s", (char *)notes->pdata[k]);
    }
}

/* A trace tells that recording was off, but not why. */
static void add_pauses(struct report *report, const struct totals *totals) {
    static const char *const SETTINGS[] = {"TAU_EBS_DELAY", "TAU_EBS_DURATION"};
    if (!totals->paused) return;
    g_autoptr(GString) given = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(SETTINGS); i++) {
        const char *value = def_setting(totals->paused, SETTINGS[i]);
        if (value && g_ascii_strtod(value, NULL) > 0)
            g_string_append_printf(given, "%s%s=%s", given->len ? ", " : "", SETTINGS[i], value);
    }
    ADD_FACT(report, false, "Partial", "recording was off for some or all of the run (%s)",
             given->len ? given->str : "paused by the program");
}

/* What no output can show by itself. */
static void add_losses(struct report *report, const struct profile *profile,
                       const struct totals *totals) {
    g_autoptr(GString) missing = g_string_new(NULL);
    run_count_ranks(profile->run, missing);
    if (missing->len) ADD_FACT(report, false, "Missing", "no trace of rank %s", missing->str);
    if (totals->lost_records)
        ADD_FACT(report, false, "Lost", "%" PRIu64 " record%s that could not be written",
                 totals->lost_records, plural(totals->lost_records));
    add_notes(report, profile->run, true);
}

/* What the reader has told on stderr, file by file. */
static void add_damage(struct report *report, const struct profile *profile,
                       const struct totals *totals) {
    if (profile->unreadable_files)
        ADD_FACT(report, false, "Lost", "%zu raw file%s missing or unreadable",
                 profile->unreadable_files, plural(profile->unreadable_files));
    if (totals->damaged_bytes)
        ADD_FACT(report, false, "Lost", "%" PRIu64 " damaged byte%s", totals->damaged_bytes,
                 plural(totals->damaged_bytes));
    if (totals->unfinished)
        ADD_FACT(report, false, "Cut short", "%" PRIu64 " thread%s, killed or still running",
                 totals->unfinished, plural(totals->unfinished));
}

static void add_share(struct report *report, const char *label, uint64_t weight,
                      const char *meaning) {
    double share = report_share(report, (double)weight);
    if (share >= 0.005) ADD_FACT(report, share < MINOR_PERCENT, label, "%.2f%% %s", share, meaning);
}

/* What shows in the stacks as marked or nameless frames. */
static void add_blind_spots(struct report *report, const uint8_t *activities) {
    const struct profile *profile = report->profile;
    const struct names *names = &profile->names;
    g_autofree uint8_t *ends = NEW_ARRAY(uint8_t, profile->stacks.count); /* of enum mark */
    uint64_t cut = 0, limited = 0, unsampled = 0, unnamed = 0;
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const struct trie_node *node = &profile->stacks.nodes[i];
        uint64_t weight = profile->costs[i].weight;
        bool is_end = node->label == MARK_CUT || node->label == MARK_LIMITED;
        ends[i] = is_end ? node->label : ends[node->parent];
        if (!weight) continue;
        const struct frame *frame = names_frame(names, names->span_of_stack[i].first);
        if (ends[i] == MARK_CUT) cut += weight;
        if (ends[i] == MARK_LIMITED) limited += weight;
        if (node->label == MARK_UNSAMPLED) unsampled += weight;
        if (!names_function(names, frame->function)->named && activities[i] == ACTIVITY_WORK)
            unnamed += weight;
    }
    add_share(report, "Unsampled", unsampled, "has no sample: [unsampled]");
    add_share(report, "Cut stacks", cut, "does not reach the thread's root: [cut]");
    add_share(
        report, "Limited", limited,
        "lost callers to TAU_EBS_UNWIND or TAU_EBS_UNWIND_DEPTH, so its activity may be wrong");
    add_share(report, "No symbols", unnamed, "is work in code without a name");
}

void add_selection(struct report *report) {
    const struct selection *selection = report->profile->selection;
    if (selection && selection->description)
        ADD_FACT(report, false, "Selected", "%s", selection->description);
}

static void add_total(struct report *report) {
    const struct profile *profile = report->profile;
    const struct selection *selection = profile->selection;
    const char *total = report_amount(report, profile->weight);
    add_selection(report);
    if (!selection || !profile->hidden_weight)
        ADD_FACT(report, false, "Total", "%s over all threads", total);
    else if (selection->names || selection->ignored || selection->timers ||
             selection->hidden_activities != 1U << ACTIVITY_IDLE)
        ADD_FACT(report, false, "Total", "%s over all threads, of %s in all stacks", total,
                 report_amount(report, profile->weight + profile->hidden_weight));
    else
        ADD_FACT(report, false, "Total", "%s over all threads, without %s in idle library threads",
                 total, report_amount(report, profile->hidden_weight));
}

static void add_split(struct report *report, const struct activity_cost *sums) {
    g_autoptr(GString) text = g_string_new(NULL);
    double variance = 0;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        double share = report_share(report, (double)sums[i].weight);
        if (share >= 0.05)
            g_string_append_printf(text, "%s%.1f%% %s", text->len ? ", " : "", share,
                                   ACTIVITY_NAMES[i]);
        variance += sums[i].variance;
    }
    if (text->len && run_is_sampled(report->profile->run))
        ADD_FACT(report, false, "Spent on", "%s", text->str);
    /* A share is least sure where it is half of what was sampled. */
    if (variance > 0)
        ADD_FACT(report, false, "Margin",
                 "percentages are within %.2g points, with 95%% confidence",
                 report_share(report, margin_of(variance / 4)));
}

/* The tally is of whole threads, so it says nothing of a time window. */
static void add_preemption(struct report *report, const struct tally *tally) {
    if (!tally->preempted_ns || selects_times(report->profile->selection)) return;
    double share =
        100 * (double)tally->preempted_ns / (double)(tally->preempted_ns + tally->cpu_ns);
    if (share >= MINOR_PERCENT)
        ADD_FACT(report, false, "Preempted",
                 "threads had no core for %.0f%% of the time that they could run", share);
}

void add_summary(struct report *report, const uint8_t *activities,
                 const struct activity_cost sums[ACTIVITY_COUNT]) {
    const struct profile *profile = report->profile;
    struct totals totals = add_up(profile);
    add_measures(report, profile, &totals);
    add_pauses(report, &totals);
    add_total(report);
    add_split(report, sums);
    add_preemption(report, &totals.tally);
    size_t without_losses = report->facts->len;
    add_losses(report, profile, &totals);
    add_damage(report, profile, &totals);
    if (report->facts->len == without_losses) ADD_FACT(report, false, "Lost", "nothing");
    if (totals.tally.dropped)
        ADD_FACT(report, true, "Dropped",
                 "%" PRIu64 " sample%s inside the sampler; the time is counted",
                 totals.tally.dropped, plural(totals.tally.dropped));
    add_blind_spots(report, activities);
    add_notes(report, profile->run, false);
}

void add_all_losses(struct report *report, const struct profile *profile) {
    struct totals totals = add_up(profile);
    add_pauses(report, &totals);
    add_losses(report, profile, &totals);
    add_damage(report, profile, &totals);
}

void say_losses(const struct profile *profile) {
    struct totals totals = add_up(profile);
    struct report report;
    report_init(&report, NULL, profile);
    add_pauses(&report, &totals);
    add_losses(&report, profile, &totals);
    add_hosts(&report, profile->run, true);
    add_notes(&report, profile->run, false);
    for (size_t i = 0; i < report.facts->len; i++) {
        const struct fact *fact = &g_array_index(report.facts, struct fact, i);
        say("%s: %s", fact->label, fact->text);
    }
    report_clear(&report);
}
