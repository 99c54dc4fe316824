/* How evenly the ranks or the threads, here called members, share the work. */
#include "postproc/probes/metrics.h"
#include "postproc/report/views/views.h"
#include "postproc/support/arrays.h"

#include <inttypes.h>

/* A thread takes part if it is busy for this fraction of the time that the busiest is. */
static const double LEAST_BUSY = 0.02;

#define SPREAD_COLUMNS(key, kind)                                                                  \
    {                                                                                              \
        {"min", "min", COLUMN_WEIGHT, 0}, {"mean", "mean", COLUMN_WEIGHT, 0},                      \
            {"max", "max", COLUMN_WEIGHT, 0}, {"saving", "saving", COLUMN_WEIGHT, 0},              \
            {"rank", "rank", COLUMN_COUNT, 0}, {"thread", "thread", COLUMN_COUNT, COLUMN_IF_ANY},  \
            {"program", "program", COLUMN_FILE, COLUMN_IF_ANY}, {key, key, kind, 0}, {             \
            0                                                                                      \
        }                                                                                          \
    }

static const struct column ACTIVITY_COLUMNS[] = SPREAD_COLUMNS("activity", COLUMN_WORD);
static const struct column FUNCTION_COLUMNS[] = SPREAD_COLUMNS("function", COLUMN_FUNCTION);
static const struct column MEMBER_COLUMNS[] = {
    {"rank", "rank", COLUMN_COUNT, 0},
    {"thread", "thread", COLUMN_COUNT, COLUMN_IF_ANY},
    {"program", "program", COLUMN_FILE, COLUMN_IF_ANY},
    {"work", "work", COLUMN_WEIGHT, 0},
    {"mpi", "MPI", COLUMN_WEIGHT, COLUMN_IF_USED},
    {"openmp", "OpenMP", COLUMN_WEIGHT, COLUMN_IF_USED},
    {"cuda", "CUDA", COLUMN_WEIGHT, COLUMN_IF_USED},
    {"blocked", "blocked", COLUMN_WEIGHT, COLUMN_IF_USED},
    {"idle", "idle", COLUMN_WEIGHT, COLUMN_IF_USED},
    {"host", "host", COLUMN_TEXT, 0},
    {0}};

/* A member's work, or one function's part of it. */
struct own_work {
    uint64_t sum;
    uint64_t length;              /* its stages' busiest threads, one after another */
    uint64_t of_thread, of_stage; /* so far, of the latest */
    const struct thread *thread;
};

struct member {
    const struct thread *threads, *end;
    uint64_t times[ACTIVITY_COUNT];
    struct own_work work;
    bool is_busy;
};

/* One activity, or one function's own work, over the members. */
struct spread {
    const char *name;
    uint64_t min, max, sum;
    uint64_t longest, sum_of_lengths;
    size_t members; /* that have any */
    const struct member *worst, *slowest;
    double saving;
};

struct balance {
    struct report *report;
    const uint8_t *activities;
    bool by_thread;
    GArray *members;
    size_t counted;      /* the members that the figures are over */
    bool names_programs; /* the members are threads, of more than one */
};

/* Threads must come in order. */
static void own_work_add(struct own_work *work, const struct thread *thread, uint64_t weight) {
    if (work->thread != thread) work->of_thread = 0;
    if (work->thread && work->thread->stage != thread->stage) work->of_stage = 0;
    work->thread = thread;
    work->sum += weight;
    work->of_thread += weight;
    if (work->of_thread <= work->of_stage) return;
    work->length += work->of_thread - work->of_stage;
    work->of_stage = work->of_thread;
}

static uint64_t busy_time(const struct member *member) {
    return member->times[ACTIVITY_WORK] + member->times[ACTIVITY_MPI] +
           member->times[ACTIVITY_OPENMP] + member->times[ACTIVITY_CUDA];
}

static GArray *list_threads(const struct profile *profile, const uint8_t *activities) {
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(struct member));
    uint64_t most = 0;
    for (size_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        /* A rank that was not chosen for sampling is not idle. */
        if (def_is_sampled(&thread->process->def) != run_is_sampled(profile->run)) continue;
        struct member member = {.threads = thread, .end = thread + 1};
        for (size_t k = 0; k < thread->costs->len; k++) {
            const struct stack_cost *entry = &g_array_index(thread->costs, struct stack_cost, k);
            member.times[activities[entry->stack]] += entry->cost.weight;
        }
        own_work_add(&member.work, thread, member.times[ACTIVITY_WORK]);
        most = MAX(most, busy_time(&member));
        g_array_append_val(threads, member);
    }
    for (size_t i = 0; i < threads->len; i++) {
        struct member *member = &g_array_index(threads, struct member, i);
        member->is_busy = (double)busy_time(member) >= LEAST_BUSY * (double)most;
    }
    return threads;
}

static void join_ranks(GArray *threads) {
    struct member *members = (struct member *)threads->data;
    size_t count = 0;
    for (size_t i = 0; i < threads->len; i++) {
        if (!count || members[count - 1].threads->node != members[i].threads->node) {
            members[count++] = members[i];
            continue;
        }
        struct member *rank = &members[count - 1];
        rank->end = members[i].end;
        own_work_add(&rank->work, members[i].threads, members[i].work.sum);
        for (size_t k = 0; k < ACTIVITY_COUNT; k++) rank->times[k] += members[i].times[k];
    }
    g_array_set_size(threads, count);
}

static void spread_add(struct spread *spread, const struct member *member, uint64_t weight,
                       uint64_t length) {
    if (!weight) return;
    spread->min = spread->members++ ? MIN(spread->min, weight) : weight;
    spread->sum += weight;
    spread->sum_of_lengths += length;
    if (length > spread->longest) spread->slowest = member;
    spread->longest = MAX(spread->longest, length);
    if (weight <= spread->max) return;
    spread->max = weight;
    spread->worst = member;
}

/* `weights` is all 0 before and after, so that this takes time for the member's stacks alone. */
static void add_own_work(const struct balance *balance, const struct spots *spots,
                         const struct member *member, struct own_work *weights,
                         struct spread *spreads) {
    g_autoptr(GArray) touched = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (const struct thread *thread = member->threads; thread < member->end; thread++) {
        for (size_t i = 0; i < thread->costs->len; i++) {
            const struct stack_cost *entry = &g_array_index(thread->costs, struct stack_cost, i);
            if (balance->activities[entry->stack] != ACTIVITY_WORK) continue;
            uint32_t spot = spot_of_stack(spots, entry->stack);
            struct own_work *work = &weights[spot];
            if (!work->thread) g_array_append_val(touched, spot);
            own_work_add(work, thread, entry->cost.weight);
        }
    }
    for (size_t i = 0; i < touched->len; i++) {
        uint32_t spot = g_array_index(touched, uint32_t, i);
        spread_add(&spreads[spot], member, weights[spot].sum, weights[spot].length);
        weights[spot] = (struct own_work){0};
    }
}

static double mean_of(const struct balance *balance, const struct spread *spread) {
    return (double)spread->sum / (double)balance->counted;
}

static double mean_length(const struct balance *balance, const struct spread *spread) {
    return (double)spread->sum_of_lengths / (double)balance->counted;
}

static double saving_of(const struct balance *balance, const struct spread *spread) {
    return spread->slowest ? (double)spread->longest - mean_length(balance, spread) : 0;
}

static const char *program_of(const struct member *member) {
    return def_value(&member->threads->process->def, "executable", "unknown");
}

#define MEMBER_CELLS(balance, member)                                                              \
    NUMBER((member)->threads->process->def.rank),                                                  \
        NUMBER((balance)->by_thread ? (double)(member)->threads->number : NAN),                    \
        TEXT((balance)->names_programs ? program_of(member) : NULL)

static void add_spreads(const struct balance *balance, struct report_table *table,
                        const struct spread *spreads, size_t count) {
    for (const struct spread *spread = spreads; spread < spreads + count; spread++)
        if (spread->worst)
            ADD_ROW(table, NUMBER(spread->members == balance->counted ? spread->min : 0),
                    NUMBER(mean_of(balance, spread)), NUMBER(spread->max), NUMBER(spread->saving),
                    MEMBER_CELLS(balance, spread->worst), TEXT(spread->name));
}

static bool is_counted(const struct balance *balance, const struct member *member) {
    return !balance->by_thread || member->is_busy;
}

static void add_verdict(const struct balance *balance, const struct spread *work) {
    struct report *report = balance->report;
    const char *noun = balance->by_thread ? "thread" : "rank";
    size_t others = balance->members->len - balance->counted;
    if (others)
        ADD_FACT(report, false, "Left out", "%zu thread%s that hardly ran, from min, mean and max",
                 others, plural(others));
    if (!work->slowest || balance->counted < 2) return;
    const struct thread *worst = work->slowest->threads;
    const char *rank = report_printf(report, "rank %" PRIu64, worst->process->def.rank);
    const char *who = !balance->by_thread ? rank
                      : worst->process->def.has_rank
                          ? report_printf(report, "thread %u of %s", worst->number, rank)
                          : report_printf(report, "thread %u", worst->number);
    ADD_FACT(report, false, "Balance",
             "%s works %.0f%% more than the mean %s; balance would save %s", who,
             100 * ((double)work->longest / mean_length(balance, work) - 1), noun,
             report_amount(report, (uint64_t)work->saving));
}

static void add_activities(const struct balance *balance) {
    struct spread spreads[ACTIVITY_COUNT];
    for (size_t k = 0; k < ACTIVITY_COUNT; k++) {
        spreads[k] = (struct spread){.name = ACTIVITY_NAMES[k], .saving = NAN};
        for (size_t i = 0; i < balance->members->len; i++) {
            const struct member *member = &g_array_index(balance->members, struct member, i);
            if (is_counted(balance, member))
                spread_add(&spreads[k], member, member->times[k], member->work.length);
        }
    }
    spreads[ACTIVITY_WORK].saving = saving_of(balance, &spreads[ACTIVITY_WORK]);
    add_verdict(balance, &spreads[ACTIVITY_WORK]);
    const char *title =
        report_printf(balance->report, "Activities, in %s for each %s, and who has the most",
                      report_unit(balance->report), balance->by_thread ? "thread" : "rank");
    add_spreads(balance,
                report_add_table(balance->report, "activities", title, ACTIVITY_COLUMNS, SIZE_MAX),
                spreads, ACTIVITY_COUNT);
}

static int by_saving(const void *left, const void *right) {
    const struct spread *a = left, *b = right;
    return a->saving != b->saving ? DESCENDING(a->saving, b->saving) : DESCENDING(a->sum, b->sum);
}

static void add_functions(const struct balance *balance, size_t top) {
    struct spots spots;
    spots_init(&spots, balance->report->profile, BY_FUNCTION, balance->activities);
    g_autoptr(GArray) list = g_array_new(FALSE, TRUE, sizeof(struct spread));
    struct spread *spreads = (struct spread *)g_array_set_size(list, spots.list->len)->data;
    g_autofree struct own_work *weights = NEW_ARRAY(struct own_work, list->len);
    for (size_t i = 0; i < balance->members->len; i++) {
        const struct member *member = &g_array_index(balance->members, struct member, i);
        if (is_counted(balance, member)) add_own_work(balance, &spots, member, weights, spreads);
    }
    for (size_t i = 0; i < list->len; i++) {
        spreads[i].name = spot_at(spots.list, i)->function->name;
        spreads[i].saving = saving_of(balance, &spreads[i]);
    }
    g_array_sort(list, by_saving);
    add_spreads(balance,
                report_add_table(balance->report, "functions",
                                 "Functions' own work, by what balance would save",
                                 FUNCTION_COLUMNS, top),
                spreads, list->len);
    spots_clear(&spots);
}

static int most_work_first(const void *left, const void *right) {
    return DESCENDING(((const struct member *)left)->times[ACTIVITY_WORK],
                      ((const struct member *)right)->times[ACTIVITY_WORK]);
}

static void add_members(const struct balance *balance, size_t top) {
    struct report_table *table = report_add_table(
        balance->report, balance->report->view,
        balance->by_thread ? "Threads, by work" : "Ranks, by work", MEMBER_COLUMNS, top);
    g_array_sort(balance->members, most_work_first);
    for (size_t i = 0; i < balance->members->len; i++) {
        const struct member *member = &g_array_index(balance->members, struct member, i);
        const uint64_t *times = member->times;
        ADD_ROW(table, MEMBER_CELLS(balance, member), NUMBER(times[ACTIVITY_WORK]),
                NUMBER(times[ACTIVITY_MPI]), NUMBER(times[ACTIVITY_OPENMP]),
                NUMBER(times[ACTIVITY_CUDA]), NUMBER(times[ACTIVITY_BLOCKED]),
                NUMBER(times[ACTIVITY_IDLE]),
                TEXT(def_value(&member->threads->process->def, "host", NULL)));
    }
}

static void add_balance(struct report *report, const struct query *query, bool by_thread) {
    g_autoptr(GArray) members = list_threads(report->profile, query->activities);
    if (!by_thread) join_ranks(members);
    struct balance balance = {report, query->activities, by_thread, members, 0, false};
    for (size_t i = 0; i < members->len; i++) {
        const struct member *member = &g_array_index(members, struct member, i);
        balance.counted += is_counted(&balance, member);
        balance.names_programs |=
            by_thread && i && strcmp(program_of(member), program_of(member - 1)) != 0;
    }
    add_activities(&balance);
    add_functions(&balance, query->top);
    add_members(&balance, query->top);
}

void view_ranks(struct report *report, const struct query *query) {
    add_balance(report, query, false);
}

void view_threads(struct report *report, const struct query *query) {
    add_balance(report, query, true);
}
