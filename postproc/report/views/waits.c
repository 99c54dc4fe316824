/* Running against blocked time, and the calls in which the program did no work. */
#include "postproc/report/views/views.h"
#include "postproc/support/arrays.h"

static const double LEAST_MAIN_WAIT = 0.1; /* in percent */

static const struct column ACTIVITY_COLUMNS[] = {
    {"percent", "share", COLUMN_PERCENT, 0},  {"total", NULL, COLUMN_WEIGHT, 0},
    {"running", "running", COLUMN_WEIGHT, 0}, {"blocked", "blocked", COLUMN_WEIGHT, 0},
    {"activity", "activity", COLUMN_WORD, 0}, {0}};

#define WAIT_COLUMNS(detail)                                                                       \
    {                                                                                              \
        {"percent", "share", COLUMN_PERCENT, 0}, {"total", NULL, COLUMN_WEIGHT, 0},                \
            {"blocked", "blocked", COLUMN_WEIGHT, detail}, {"activity", "kind", COLUMN_WORD, 0},   \
            {"call", "call", COLUMN_FUNCTION, 0}, {"caller", "from", COLUMN_FUNCTION, 0},          \
            {"file", "at", COLUMN_FILE, COLUMN_IF_USED | COLUMN_SPARE},                            \
            {"line", NULL, COLUMN_LINE, 0}, {                                                      \
            0                                                                                      \
        }                                                                                          \
    }

static const struct column MAIN_COLUMNS[] = WAIT_COLUMNS(COLUMN_FOR_DATA),
                           ALL_COLUMNS[] = WAIT_COLUMNS(0);

struct wait {
    uint32_t call;              /* a function */
    const struct frame *caller; /* or NULL */
    uint64_t weight, blocked;
    enum thread_activity activity;
};

static const struct function *outermost_function(const struct profile *profile, uint32_t stack) {
    const struct names *names = &profile->names;
    return names_function(names, names_frame(names, names->span_of_stack[stack].first)->function);
}

/* The stack at which the program left its own work: the call into MPI, OpenMP or CUDA, or else
 * into the module that blocked. */
static uint32_t find_call(const struct profile *profile, const uint8_t *activities,
                          uint32_t stack) {
    const struct trie_node *nodes = profile->stacks.nodes;
    if (activities[stack] != ACTIVITY_BLOCKED && activities[stack] != ACTIVITY_IDLE) {
        while (activities[nodes[stack].parent] == activities[stack]) stack = nodes[stack].parent;
        return stack;
    }
    uint32_t waiter = nodes[stack].parent ? nodes[stack].parent : stack;
    uint32_t module = outermost_function(profile, waiter)->module;
    for (uint32_t call = waiter; nodes[call].parent; call = nodes[call].parent) {
        const struct function *caller = outermost_function(profile, nodes[call].parent);
        if (caller->module != module) return call;
    }
    return waiter;
}

static int longest_first(const void *left, const void *right) {
    const struct wait *a = left, *b = right;
    if (a->weight != b->weight) return DESCENDING(a->weight, b->weight);
    if (a->call != b->call) return DESCENDING(b->call, a->call);
    return a->caller != b->caller ? DESCENDING((uintptr_t)b->caller, (uintptr_t)a->caller)
                                  : DESCENDING(b->activity, a->activity);
}

static GArray *list_waits(const struct profile *profile, const uint8_t *activities) {
    const struct names *names = &profile->names;
    GArray *waits = g_array_new(FALSE, FALSE, sizeof(struct wait));
    struct trie known;
    trie_init(&known);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        uint64_t weight = profile->costs[i].weight;
        if (!weight || activities[i] == ACTIVITY_WORK) continue;
        uint32_t call = find_call(profile, activities, i),
                 above = profile->stacks.nodes[call].parent;
        const struct frame *caller = above ? innermost_frame(profile, above) : NULL;
        struct wait wait = {.call = outermost_function(profile, call) - names_function(names, 0),
                            .caller = caller,
                            .activity = activities[i]};
        uint64_t place = caller ? (uint64_t)(caller->function + 1) << 32 | caller->line : 0;
        uint32_t number = trie_child(&known, wait.call * ACTIVITY_COUNT + wait.activity, place) - 1;
        if (number == waits->len) g_array_append_val(waits, wait);
        struct wait *sum = &g_array_index(waits, struct wait, number);
        if (caller) sum->caller = MIN(sum->caller, caller); /* the same, whichever came first */
        sum->weight += weight;
        if (stack_is_blocked(profile, i)) sum->blocked += weight;
    }
    trie_clear(&known);
    g_array_sort(waits, longest_first);
    return waits;
}

/* A library's own thread has no call that the user would know. */
static bool starts_thread(const struct names *names, const struct frame *caller) {
    return caller && strcmp(names_function(names, caller->function)->name, "start_thread") == 0;
}

static void add_waits(struct report *report, const struct query *query,
                      const struct column *columns, double least_percent) {
    const struct names *names = &report->profile->names;
    struct report_table *table = report_add_table(report, "waits", "Waits", columns, query->top);
    g_autoptr(GArray) waits = list_waits(report->profile, query->activities);
    for (size_t i = 0; i < waits->len; i++) {
        const struct wait *wait = &g_array_index(waits, struct wait, i);
        const struct frame *caller = wait->caller;
        if (report_share(report, (double)wait->weight) < least_percent) break;
        const char *kind = ACTIVITY_NAMES[wait->activity],
                   *call = names_function(names, wait->call)->name;
        if (wait->activity < ACTIVITY_BLOCKED && starts_thread(names, caller)) {
            call = report_printf(report, "[%s thread]", kind);
            caller = NULL;
        }
        ADD_ROW(table, SHARE_AND_WEIGHT(report, wait->weight), NUMBER(wait->blocked), TEXT(kind),
                TEXT(call), TEXT(caller ? names_function(names, caller->function)->name : NULL),
                TEXT(caller ? caller->file : NULL),
                NUMBER(caller && caller->file ? (double)caller->line : NAN));
    }
}

void add_main_waits(struct report *report, const struct query *query) {
    add_waits(report, query, MAIN_COLUMNS, LEAST_MAIN_WAIT);
}

void view_waits(struct report *report, const struct query *query) {
    const struct activity_cost *sums = query->sums;
    struct report_table *table =
        report_add_table(report, "activities", "Activities", ACTIVITY_COLUMNS, SIZE_MAX);
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        if (sums[i].weight)
            ADD_ROW(table, SHARE_AND_WEIGHT(report, sums[i].weight),
                    NUMBER(sums[i].weight - sums[i].blocked), NUMBER(sums[i].blocked),
                    TEXT(ACTIVITY_NAMES[i]));
    add_waits(report, query, ALL_COLUMNS, 0);
}
