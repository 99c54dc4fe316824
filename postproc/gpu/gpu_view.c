/* For each kernel, copy and memset: its launch paths, stall reasons and source lines. */
#include "postproc/gpu/gpu_report.h"
#include "postproc/gpu/stalls.h"
#include "postproc/support/short_name.h"

#include <string.h>

enum { MAX_REASONS_OF_PLACE = 3, MAX_PATH_FRAMES = 6, MAX_TITLE_NAME = 80 };

#define OPERATION_COLUMN                                                                           \
    { "operation", NULL, COLUMN_FUNCTION, COLUMN_FOR_DATA }

static const struct column PATH_COLUMNS[] = {OPERATION_COLUMN,
                                             {"percent", "share", COLUMN_PERCENT, 0},
                                             {"microseconds", "us", COLUMN_COUNT, 0},
                                             {"count", "count", COLUMN_COUNT, 0},
                                             {"samples", "samples", COLUMN_COUNT, COLUMN_IF_USED},
                                             {"path", "path", COLUMN_PATH, 0},
                                             {0}};

static const struct column REASON_COLUMNS[] = {OPERATION_COLUMN,
                                               {"percent", "share", COLUMN_PERCENT, 0},
                                               {"samples", "samples", COLUMN_COUNT, 0},
                                               {"reason", "reason", COLUMN_WORD, 0},
                                               {"meaning", "the warp is", COLUMN_TEXT, 0},
                                               {0}};

static const struct column PLACE_COLUMNS[] = {OPERATION_COLUMN,
                                              {"percent", "share", COLUMN_PERCENT, 0},
                                              {"samples", "samples", COLUMN_COUNT, 0},
                                              {"file", "line", COLUMN_FILE, COLUMN_IF_USED},
                                              {"line", NULL, COLUMN_LINE, 0},
                                              {"offset", "offset", COLUMN_WORD, COLUMN_IF_USED},
                                              {"reasons", "mostly", COLUMN_TEXT, 0},
                                              {0}};

/* The tables of one activity. */
struct section {
    struct report *report;
    const struct gpu_profile *gpu;
    size_t top;
    uint32_t number;
    const struct activity *activity;
    const GArray *stalls; /* its own, on every device */
};

/* A path, a reason or a place, summed over the devices. */
struct row {
    uint32_t number;
    uint64_t amount; /* nanoseconds or samples */
    uint64_t count;
};

static int largest_first(const void *left, const void *right) {
    return DESCENDING(((const struct row *)left)->amount, ((const struct row *)right)->amount);
}

static void add_to(struct table *table, uint32_t number, uint64_t amount, uint64_t count) {
    struct row *row = TABLE_ROW(table, struct row, number, 0, .number = number);
    row->amount += amount;
    row->count += count;
}

static GArray *take_sorted(struct table *table) {
    trie_clear(&table->keys);
    g_array_sort(table->rows, largest_first);
    return table->rows;
}

static GArray *stalls_of(const struct gpu_profile *gpu, uint32_t activity) {
    GArray *stalls = g_array_new(FALSE, FALSE, sizeof(struct stalls));
    FOR_EACH(const struct device, device, gpu->devices.rows) {
        FOR_EACH(const struct stalls, row, device->stalls.rows) {
            if (row->activity == activity) g_array_append_vals(stalls, row, 1);
        }
    }
    return stalls;
}

static GArray *places_of(const struct section *section) {
    struct table places;
    table_init(&places, sizeof(struct row));
    FOR_EACH(const struct stalls, row, section->stalls)
    add_to(&places, row->place, row->samples, 0);
    return take_sorted(&places);
}

/* Of all of the activity's places if `place` is NULL. */
static GArray *reasons_of(const struct section *section, const struct row *place) {
    struct table reasons;
    table_init(&reasons, sizeof(struct row));
    FOR_EACH(const struct stalls, row, section->stalls) {
        if (!place || row->place == place->number) add_to(&reasons, row->reason, row->samples, 0);
    }
    return take_sorted(&reasons);
}

/* The innermost frames, from main at the most, and the line of the launch. A library's frames
 * without names show as one. */
static void append_path(GString *text, const struct gpu_profile *gpu, uint32_t path) {
    const struct frame *launch =
        path == TRIE_ROOT ? NULL : names_frame(&gpu->names, gpu->stacks.nodes[path].label);
    const char *names[MAX_PATH_FRAMES];
    size_t depth = 0;
    while (path != TRIE_ROOT && depth < MAX_PATH_FRAMES) {
        const struct frame *frame = names_frame(&gpu->names, gpu->stacks.nodes[path].label);
        const struct function *function = names_function(&gpu->names, frame->function);
        const char *module =
            base_name(modules_get(&gpu->cpu->run->modules, function->module)->path);
        if (function->named || !depth || names[depth - 1] != module)
            names[depth++] = function->named ? function->name : module;
        path = strcmp(function->name, "main") == 0 ? TRIE_ROOT : gpu->stacks.nodes[path].parent;
    }
    g_string_append(text, !depth ? "[unknown launch]" : path != TRIE_ROOT ? "... > " : "");
    while (depth-- > 0) {
        append_name_form(text, names[depth], NAME_NO_PARAMETERS);
        if (depth) g_string_append(text, " > ");
    }
    if (!launch || !launch->file) return;
    g_string_append_printf(text, " (%s:%u)", base_name(launch->file), launch->line);
}

/* Paths that read alike are one. Their numbers are those of `texts`. */
static GArray *paths_of(const struct gpu_profile *gpu, uint32_t activity,
                        struct string_table *texts) {
    g_autoptr(GString) text = g_string_new(NULL);
    struct table paths;
    table_init(&paths, sizeof(struct row));
    FOR_EACH(const struct device, device, gpu->devices.rows) {
        FOR_EACH(const struct launches, row, device->launches.rows) {
            if (row->activity != activity) continue;
            append_path(g_string_truncate(text, 0), gpu, row->path);
            add_to(&paths, string_table_add(texts, text->str), row->work.ns, row->work.count);
        }
    }
    return take_sorted(&paths);
}

static bool has_namesake(const struct gpu_profile *gpu, const char *name, const char *shortened) {
    g_autoptr(GString) other = g_string_new(NULL);
    size_t shared = strcspn(name, "<(");
    FOR_EACH(const struct activity, activity, gpu->activities) {
        if (strncmp(activity->name, name, shared) != 0 || !strcmp(activity->name, name)) continue;
        append_name_form(g_string_truncate(other, 0), activity->name, NAME_NO_PARAMETERS);
        if (!strcmp(other->str, shortened)) return true;
    }
    return false;
}

const char *gpu_title(struct report *report, const struct gpu_profile *gpu, const char *name,
                      const char *subject) {
    g_autoptr(GString) shortened = g_string_new(NULL);
    append_name_form(shortened, name, NAME_NO_PARAMETERS);
    bool is_whole = strlen(name) <= MAX_TITLE_NAME || has_namesake(gpu, name, shortened->str);
    return report_printf(report, "%s: %s", is_whole ? name : shortened->str, subject);
}

static struct report_table *add_table(const struct section *section, const char *key,
                                      const char *subject, const struct column *columns) {
    const char *title = gpu_title(section->report, section->gpu, section->activity->name, subject);
    return report_add_table(section->report, key, title, columns, section->top);
}

static void add_paths(const struct section *section) {
    const struct activity *activity = section->activity;
    struct string_table texts;
    string_table_init(&texts);
    g_autoptr(GArray) paths = paths_of(section->gpu, section->number, &texts);
    struct report_table *table =
        add_table(section, "gpu_launch_paths",
                  activity->samples && paths->len > 1
                      ? "launch paths (samples are shared by kernel time: an estimate)"
                      : "launch paths",
                  PATH_COLUMNS);
    FOR_EACH(const struct row, path, paths) {
        double share = percent(path->amount, activity->work.ns);
        ADD_ROW(
            table, TEXT(activity->name), NUMBER(share), NUMBER((double)path->amount / 1000),
            NUMBER(path->count), NUMBER(share / 100 * (double)activity->samples),
            TEXT(report_printf(section->report, "%s", (char *)texts.strings->pdata[path->number])));
    }
    string_table_clear(&texts);
}

static void add_reasons(const struct section *section) {
    struct report_table *table = add_table(section, "gpu_stalls", "stall reasons", REASON_COLUMNS);
    g_autoptr(GArray) reasons = reasons_of(section, NULL);
    FOR_EACH(const struct row, reason, reasons) {
        const char *name = gpu_reason(section->gpu, reason->number);
        ADD_ROW(table, TEXT(section->activity->name),
                NUMBER(percent(reason->amount, section->activity->samples)), NUMBER(reason->amount),
                TEXT(name), TEXT(stall_meaning(name)));
    }
}

static const char *main_reasons(const struct section *section, const struct row *place) {
    g_autoptr(GArray) reasons = reasons_of(section, place);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(reasons->len, MAX_REASONS_OF_PLACE); i++) {
        const struct row *reason = &g_array_index(reasons, struct row, i);
        g_string_append_printf(text, "%s%s %.0f%%", i ? ", " : "",
                               gpu_reason(section->gpu, reason->number),
                               percent(reason->amount, place->amount));
    }
    return report_printf(section->report, "%s", text->str);
}

static void add_places(const struct section *section) {
    g_autoptr(GArray) places = places_of(section);
    bool has_lines = false;
    FOR_EACH(const struct row, row, places)
    has_lines |= !!gpu_place(section->gpu, row->number)->file;
    struct report_table *table =
        add_table(section, "gpu_lines",
                  has_lines ? "source lines" : "offsets (compile with -lineinfo for source lines)",
                  PLACE_COLUMNS);
    FOR_EACH(const struct row, row, places) {
        const struct code_place *place = gpu_place(section->gpu, row->number);
        ADD_ROW(table, TEXT(section->activity->name),
                NUMBER(percent(row->amount, section->activity->samples)), NUMBER(row->amount),
                TEXT(place->file), NUMBER(place->file ? (double)place->line_or_offset : NAN),
                TEXT(place->file ? NULL
                                 : report_printf(section->report, "+0x%x", place->line_or_offset)),
                TEXT(table->row_count < table->limit ? main_reasons(section, row) : NULL));
    }
}

void view_gpu(struct report *report, const struct query *query) {
    add_gpu_facts(report, query->gpu);
    g_autoptr(GArray) ranking = add_gpu_activities(report, query);
    for (size_t i = 0; i < MIN(query->top, ranking->len); i++) {
        uint32_t number = g_array_index(ranking, uint32_t, i);
        g_autoptr(GArray) stalls = stalls_of(query->gpu, number);
        struct section section = {
            report, query->gpu, query->top, number, gpu_activity(query->gpu, number), stalls};
        add_paths(&section);
        add_reasons(&section);
        add_places(&section);
    }
    add_gpu_counters(report, query);
    if (!ranking->len) report->advice = "No kernel, copy or memset is selected.";
}
