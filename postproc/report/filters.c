#include "postproc/report/filters.h"

#include "postproc/command.h"
#include "postproc/tree/activity.h"

#include <math.h>

static const double MAX_SECONDS = 1e9;

/* The items of an option that takes a list and may be repeated. */
static char **split_lists(char **lists) {
    g_autofree char *joined = g_strjoinv(",", lists);
    char **items = *joined ? g_strsplit(joined, ",", 0) : g_strdupv(lists);
    for (char **item = items; *item; item++) g_strstrip(*item);
    return items;
}

static bool parse_number(char *text, uint64_t *number) {
    return g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, UINT64_MAX, number, NULL);
}

static GArray *parse_ranges(const char *option, char **lists) {
    if (!lists) return NULL;
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct number_range));
    g_auto(GStrv) items = split_lists(lists);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) ends = g_strsplit(*item, "-", 2);
        struct number_range range = {0, UINT64_MAX};
        bool valid = ends[0] && parse_number(ends[0], &range.first);
        if (valid && (!ends[1] || *ends[1])) valid = parse_number(ends[!!ends[1]], &range.last);
        if (!valid || range.first > range.last)
            command_refuse("--%s takes numbers and ranges, as in 0,4-7, not \"%s\"", option, *item);
        g_array_append_val(ranges, range);
    }
    return ranges;
}

/* Nothing is 0. */
static bool parse_time(char *text, uint64_t *time_us) {
    char *unit;
    double seconds = g_ascii_strtod(g_strstrip(text), &unit);
    if (unit == text && *unit) return false;
    g_strchug(unit);
    if (strcmp(unit, "ms") == 0)
        seconds /= 1000;
    else if (*unit && strcmp(unit, "s") != 0)
        return false;
    if (!(seconds >= 0 && seconds <= MAX_SECONDS)) return false;
    *time_us = llround(seconds * 1e6);
    return true;
}

static void parse_window(struct selection *selection, char **times) {
    if (!times) return;
    if (times[1]) command_refuse("--time can be given only once");
    g_auto(GStrv) ends = g_strsplit_set(times[0], "-:", 2);
    if (!ends[0] || !ends[1] || !parse_time(ends[0], &selection->from_us) ||
        !parse_time(ends[1], &selection->to_us) ||
        (*ends[1] && selection->to_us <= selection->from_us))
        command_refuse("--time takes seconds since the run's start, as in 2-5.5, 2- or -500ms, "
                       "not \"%s\"",
                       times[0]);
}

static unsigned parse_hidden_activities(char **lists) {
    unsigned shown = 0;
    g_auto(GStrv) items = split_lists(lists);
    for (char **item = items; *item; item++) {
        unsigned bits = g_ascii_strcasecmp(*item, "all") == 0 ? ~0U : 0;
        for (unsigned i = 0; i < ACTIVITY_COUNT; i++)
            if (g_ascii_strcasecmp(*item, ACTIVITY_NAMES[i]) == 0) bits = 1U << i;
        if (!bits) command_refuse("there is no activity \"%s\"", *item);
        shown |= bits;
    }
    return ~shown;
}

static void describe(GString *text, const char *option, char **values) {
    for (; values && *values; values++) {
        if (!g_utf8_validate(*values, -1, NULL)) command_refuse("--%s must be UTF-8", option);
        g_string_append_printf(text, "%s--%s=%s", text->len ? " " : "", option, *values);
    }
}

struct selection filters_select(struct filters *filters, unsigned hidden_activities) {
    GString *text = g_string_new(NULL);
    describe(text, "rank", filters->ranks);
    describe(text, "thread", filters->threads);
    describe(text, "time", filters->times);
    describe(text, "name", filters->names);
    describe(text, "ignore", filters->ignored);
    describe(text, "timer", filters->timers);
    describe(text, "activity", filters->activities);
    struct selection selection = {
        .ranks = parse_ranges("rank", filters->ranks),
        .threads = parse_ranges("thread", filters->threads),
        .names = filters->names,
        .ignored = filters->ignored,
        .timers = filters->timers,
        .hidden_activities =
            filters->activities ? parse_hidden_activities(filters->activities) : hidden_activities,
        .description = g_string_free(text, text->len == 0),
    };
    parse_window(&selection, filters->times);
    g_strfreev(filters->ranks);
    g_strfreev(filters->threads);
    g_strfreev(filters->times);
    g_strfreev(filters->activities);
    return selection;
}
