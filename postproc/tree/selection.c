#include "postproc/tree/selection.h"

#include "postproc/probes/totals.h"
#include "postproc/support/arrays.h"
#include "postproc/support/messages.h"
#include "postproc/support/short_name.h"
#include "postproc/tree/activity.h"

void selection_clear(struct selection *selection) {
    if (selection->ranks) g_array_unref(selection->ranks);
    if (selection->threads) g_array_unref(selection->threads);
    g_strfreev(selection->names);
    g_strfreev(selection->timers);
    g_strfreev(selection->ignored);
    g_free(selection->description);
}

bool selects_activities(const struct selection *selection) {
    return selection &&
           selection->hidden_activities & ((1U << ACTIVITY_COUNT) - 1) & ~(1U << ACTIVITY_IDLE);
}

static bool occurs_in(const char *pattern, const char *name) {
    if (!strpbrk(pattern, "*?")) return strstr(name, pattern);
    g_autofree char *anywhere = g_strconcat("*", pattern, "*", NULL);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return g_pattern_match_simple(anywhere, valid);
}

bool name_matches(const char *pattern, const char *name) {
    if (occurs_in(pattern, name)) return true;
    if (!strpbrk(name, "<(")) return false;
    g_autoptr(GString) shorter = g_string_new(NULL);
    for (enum name_form form = NAME_NO_TEMPLATES; form <= NAME_NO_PARAMETERS; form++) {
        append_name_form(g_string_truncate(shorter, 0), name, form);
        if (occurs_in(pattern, shorter->str)) return true;
    }
    return false;
}

bool name_matches_any(char *const *patterns, const char *name) {
    while (patterns && *patterns && !name_matches(*patterns, name)) patterns++;
    return patterns && *patterns;
}

static void say_unmatched_of(char *const *patterns, const GPtrArray *names, const char *noun) {
    for (; patterns && *patterns; patterns++) {
        size_t i = 0;
        while (i < names->len && !name_matches(*patterns, names->pdata[i])) i++;
        if (i == names->len) say("no %s matches \"%s\"", noun, *patterns);
    }
}

void say_unmatched(const struct selection *selection, const GPtrArray *names, const char *noun) {
    say_unmatched_of(selection->names, names, noun);
    say_unmatched_of(selection->ignored, names, noun);
}

static bool in_ranges(const GArray *ranges, uint64_t number) {
    for (size_t i = 0; ranges && i < ranges->len; i++) {
        const struct number_range *range = &g_array_index(ranges, struct number_range, i);
        if (number >= range->first && number <= range->last) return true;
    }
    return !ranges;
}

void select_threads(struct profile *profile) {
    const struct selection *selection = profile->selection;
    if (!selection) return;
    size_t kept = 0;
    for (size_t i = 0; i < profile->thread_count; i++) {
        struct thread *thread = &profile->threads[i];
        if (in_ranges(selection->ranks, thread->process->def.rank) &&
            in_ranges(selection->threads, thread->number))
            profile->threads[kept++] = *thread;
        else
            g_free(thread->path);
    }
    profile->thread_count = kept;
    if (!kept)
        fail("no thread of run %s is selected by %s; --view=threads lists them", profile->run->id,
             selection->description);
}

void select_times(const struct profile *profile, const struct thread *thread,
                  struct event_batch *batch) {
    const struct selection *selection = profile->selection;
    if (!selects_times(selection)) return;
    /* On the raw file's clock. */
    int64_t start = profile->run->start_epoch_us - process_epoch_us(thread->process, 0);
    uint64_t from = MAX(0, start + (int64_t)selection->from_us);
    uint64_t to = selection->to_us ? MAX(0, start + (int64_t)selection->to_us) : INT64_MAX;
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct event event = batch->events[i];
        uint64_t end = event.time_us;
        event.time_us = CLAMP(end, from, to);
        if (event.kind == EVENT_WAIT || event.kind == EVENT_CLOCKS || event.kind == EVENT_TICK) {
            uint64_t late_us = end - MIN(end, to);
            if (late_us > event.weight / 1000) continue;
            event.weight -= late_us * 1000;
            if (event.time_us - from <= event.weight / 1000)
                event.weight = (event.time_us - from) * 1000;
            if (!event.weight) continue;
        } else if (event.kind != EVENT_BEGIN && event.kind != EVENT_END &&
                   (end <= from || end > to)) {
            continue;
        }
        batch->events[kept++] = event;
    }
    batch->count = kept;
}

enum { NAMED = 1, IGNORED = 2 };

static uint8_t *mark_functions(const struct profile *profile) {
    const struct selection *selection = profile->selection;
    uint8_t *marks = NEW_ARRAY(uint8_t, profile->names.functions->len);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < profile->names.functions->len; i++) {
        const char *name = names_function(&profile->names, i)->name;
        if (name_matches_any(selection->names, name)) marks[i] |= NAMED;
        if (name_matches_any(selection->ignored, name)) marks[i] |= IGNORED;
        if (marks[i]) g_ptr_array_add(names, (char *)name);
    }
    if (profile->gpu_metric)
        say_unmatched(selection, names, "function in the GPU's stacks");
    else if (!selection->is_beyond_cpu)
        say_unmatched(selection, names, "function in the CPU's stacks");
    return marks;
}

static void hide_by_name(const struct profile *profile, bool *hidden) {
    const struct selection *selection = profile->selection;
    const struct names *names = &profile->names;
    g_autofree uint8_t *function_marks = mark_functions(profile);
    g_autofree uint8_t *marks = NEW_ARRAY(uint8_t, profile->stacks.count);
    marks[TRIE_ROOT] = selection->names ? 0 : NAMED;
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        struct frame_span span = names->span_of_stack[i];
        marks[i] = marks[profile->stacks.nodes[i].parent];
        for (uint32_t k = span.first; k < span.first + span.count; k++)
            marks[i] |= function_marks[names_frame(names, k)->function];
        hidden[i] = marks[i] != NAMED;
    }
}

static void drop_hidden_costs(struct thread *thread, const bool *hidden) {
    struct stack_cost *costs = (struct stack_cost *)thread->costs->data;
    size_t kept = 0;
    for (size_t i = 0; i < thread->costs->len; i++) {
        if (hidden[costs[i].stack])
            thread->weight -= costs[i].cost.weight;
        else
            costs[kept++] = costs[i];
    }
    g_array_set_size(thread->costs, kept);
}

void select_stacks(struct profile *profile) {
    const struct selection *selection = profile->selection;
    if (!selection || !(selection->names || selection->ignored || selection->timers ||
                        selection->hidden_activities))
        return;
    bool *hidden = profile->hidden_stacks = NEW_ARRAY(bool, profile->stacks.count);
    if (selection->names || selection->ignored) hide_by_name(profile, hidden);
    if (selection->hidden_activities) profile->activities = stack_activities(profile);
    const uint8_t *activities = profile->activities;
    g_autofree bool *timed =
        stacks_within_timers(profile->run, &profile->stacks, &profile->names, selection);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        if (timed) hidden[i] |= !timed[i];
        if (activities) hidden[i] |= selection->hidden_activities >> activities[i] & 1;
        if (!hidden[i]) continue;
        profile->weight -= profile->costs[i].weight;
        profile->hidden_weight += profile->costs[i].weight;
        profile->costs[i] = (struct cost){0};
    }
    for (size_t i = 0; i < profile->thread_count; i++)
        if (profile->threads[i].costs) drop_hidden_costs(&profile->threads[i], hidden);
}

void blank_hidden_stacks(const struct profile *profile, struct event_batch *batch) {
    for (size_t i = 0; profile->hidden_stacks && i < batch->count; i++)
        if (profile->hidden_stacks[batch->events[i].stack]) batch->events[i].stack = TRIE_ROOT;
}

bool time_is_selected(const struct profile *profile, const struct process *process,
                      uint64_t time_us) {
    const struct selection *selection = profile->selection;
    if (!selection) return true;
    int64_t since_start_us = process_epoch_us(process, time_us) - profile->run->start_epoch_us;
    return (!selection->from_us || since_start_us >= (int64_t)selection->from_us) &&
           (!selection->to_us || since_start_us < (int64_t)selection->to_us);
}
