/* Which functions the views of callers and of source are about. */
#include "postproc/report/views/views.h"
#include "postproc/support/messages.h"
#include "postproc/support/short_name.h"
#include "postproc/tree/selection.h"

enum { HOTTEST = 3, LEAST_BESIDE_HOTTEST = 50, MOST_MATCHES = 20, TITLE_NAME_BYTES = 50 };

/* As the user may have seen it in any table. */
static bool is_called(const char *name, const char *wanted) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (enum name_form form = NAME_WHOLE; form <= NAME_ALONE; form++) {
        append_name_form(g_string_truncate(text, 0), name, form);
        if (strcmp(text->str, wanted) == 0) return true;
    }
    return false;
}

static void add_matches(GArray *chosen, const GArray *spots, const char *pattern, bool exact) {
    for (size_t i = 0; i < spots->len && spot_at(spots, i)->total; i++) {
        const char *name = spot_at(spots, i)->function->name;
        if (exact ? is_called(name, pattern) : name_matches(pattern, name))
            g_array_append_vals(chosen, spot_at(spots, i), 1);
    }
}

static void add_named(GArray *chosen, GArray *spots, const char *pattern) {
    g_array_sort(spots, spots_by_total);
    add_matches(chosen, spots, pattern, true);
    if (!chosen->len) add_matches(chosen, spots, pattern, false);
    if (!chosen->len)
        fail("no sampled function matches \"%s\"; --view=functions lists them", pattern);
    if (chosen->len <= MOST_MATCHES) return;
    say("%u functions match \"%s\"; these are the first %d", chosen->len, pattern, MOST_MATCHES);
    g_array_set_size(chosen, MOST_MATCHES);
}

static void add_hottest(GArray *chosen, const struct spots *all, const uint8_t *activities,
                        bool with_lines) {
    struct spots work;
    spots_init(&work, all->profile, BY_FUNCTION, activities);
    g_array_sort(work.list, spots_by_self);
    for (size_t i = 0; i < work.list->len && chosen->len < HOTTEST; i++) {
        const struct spot *spot = spot_at(work.list, i);
        size_t number = all->of_frame[spot->frame - names_frame(&all->profile->names, 0)];
        if (spot->self > spot_at(work.list, 0)->self / LEAST_BESIDE_HOTTEST &&
            (!with_lines || spot->frame->file))
            g_array_append_vals(chosen, spot_at(all->list, number), 1);
    }
    spots_clear(&work);
}

GArray *choose_functions(struct report *report, const struct query *query, bool with_lines) {
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(struct spot));
    struct spots spots;
    spots_init(&spots, report->profile, BY_FUNCTION, NULL);
    spots_add_totals(&spots);
    if (query->function) {
        add_named(chosen, spots.list, query->function);
    } else {
        add_hottest(chosen, &spots, query->activities, with_lines);
        report->advice = "--function=NAME shows another function.";
    }
    spots_clear(&spots);
    return chosen;
}

const char *function_title(struct report *report, const struct spot *spot) {
    const char *name = spot->function->name;
    g_autoptr(GString) text = g_string_new(NULL);
    append_name_form(text, name, strlen(name) > TITLE_NAME_BYTES ? NAME_NO_PARAMETERS : NAME_WHOLE);
    return report_printf(report, "%s: %.1f%% total, %.1f%% self", text->str,
                         report_share(report, (double)spot->total),
                         report_share(report, (double)spot->self));
}
