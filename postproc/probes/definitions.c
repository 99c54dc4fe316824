#include "postproc/probes/definitions.h"

#include "postproc/read/map_file.h"
#include "postproc/read/text_file.h"

#include <string.h>

enum { MAX_ID = (1 << 16) - 1 };

bool probe_definitions_know(const char *key) {
    return g_strv_contains((const char *[]){"timer", "event", "metric", "metadata", NULL}, key);
}

static bool take_numbered(GPtrArray **texts, uint64_t max_id, bool has_word, char *value) {
    uint64_t id;
    if (!take_number(&value, 10, max_id, &id) || (has_word && !strchr(value, ' '))) return false;
    if (!*texts) *texts = g_ptr_array_new();
    if (id >= (*texts)->len) g_ptr_array_set_size(*texts, (int)id + 1);
    (*texts)->pdata[id] = (void *)g_intern_string(value);
    return true;
}

static int compare_keys(const void *left, const void *right, void *data G_GNUC_UNUSED) {
    return strcmp(left, right);
}

static bool take_metadata(GTree **metadata, char *value) {
    uint64_t length;
    if (!take_number(&value, 10, INT32_MAX, &length) || length >= strlen(value)) return false;
    if (!*metadata) *metadata = g_tree_new_full(compare_keys, NULL, g_free, g_free);
    g_tree_replace(*metadata, g_strndup(value, length), g_strdup(value + length + 1));
    return true;
}

bool probe_definitions_take(struct probe_definitions *definitions, const char *key, char *value) {
    if (strcmp(key, "timer") == 0) return take_numbered(&definitions->timers, MAX_ID, true, value);
    if (strcmp(key, "event") == 0) return take_numbered(&definitions->events, MAX_ID, false, value);
    if (strcmp(key, "metadata") == 0) return take_metadata(&definitions->metadata, value);
    return take_numbered(&definitions->metrics, EBS_MAX_METRICS - 1, true, value);
}

void probe_definitions_clear(struct probe_definitions *definitions) {
    if (definitions->timers) g_ptr_array_unref(definitions->timers);
    if (definitions->events) g_ptr_array_unref(definitions->events);
    if (definitions->metrics) g_ptr_array_unref(definitions->metrics);
    if (definitions->metadata) g_tree_unref(definitions->metadata);
}

const char *probe_text(const GPtrArray *texts, uint64_t id) {
    return texts && id < texts->len ? texts->pdata[id] : NULL;
}

const char *probe_name(const char *text) { return strchr(text, ' ') + 1; }

static void map_to_mark(GArray *map, uint64_t address, uint64_t mark) {
    struct mapping *last = map->len ? &g_array_index(map, struct mapping, map->len - 1) : NULL;
    if (last && last->end == address && last->module == MODULE_MARKS &&
        last->bias == address - mark) {
        last->reach = ++last->end;
        return;
    }
    struct mapping mapping = {.start = address,
                              .end = address + 1,
                              .bias = address - mark,
                              .end_epoch = UINT64_MAX,
                              .reach = address + 1,
                              .module = MODULE_MARKS};
    g_array_append_val(map, mapping);
}

/* TAU's readers take a run of blanks for one, so names that differ only there are one timer. */
static uint64_t add_timer(struct modules *modules, const char *text) {
    g_autoptr(GString) name = g_string_new(TIMER_PREFIX);
    for (const char *at = probe_name(text); *at; at++)
        if (*at != ' ' || name->str[name->len - 1] != ' ') g_string_append_c(name, *at);
    if (name->len == strlen(TIMER_PREFIX)) g_string_append(name, "[unnamed]");
    uint32_t number = string_table_add(&modules->timers, g_strchomp(name->str));
    if (number == modules->timer_groups->len)
        g_ptr_array_add(modules->timer_groups, g_strndup(text, strcspn(text, " ")));
    return FIRST_TIMER_SITE + number;
}

void probe_definitions_map(const struct probe_definitions *definitions, GArray *map,
                           struct modules *modules) {
    for (unsigned wait = EBS_OPENMP_BARRIER; wait < EBS_OPENMP_WAITS; wait++)
        map_to_mark(map, EBS_FIRST_WAIT_FRAME + wait,
                    MARK_OPENMP_BARRIER + wait - EBS_OPENMP_BARRIER);
    for (size_t id = 0; definitions->timers && id < definitions->timers->len; id++) {
        const char *text = definitions->timers->pdata[id];
        if (text) map_to_mark(map, EBS_FIRST_TIMER_FRAME + id, add_timer(modules, text));
    }
}
