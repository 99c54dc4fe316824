/* The default screen. Work and waiting are ranked apart, as the insides of MPI would else drown
 * the program's own functions. */
#include "postproc/gpu/gpu_report.h"
#include "postproc/probes/metrics.h"
#include "postproc/report/views/views.h"
#include "postproc/support/arrays.h"

/* In percent: the least that counts as a part of a caller's time, or as worth advice. */
static const double NOTABLE_PART = 2, NOTABLE_WAIT = 10;

static const struct column HOT_COLUMNS[] = {
    {"self_percent", "self", COLUMN_PERCENT, 0},
    {"margin_percent", "+/-", COLUMN_PERCENT, COLUMN_IF_USED},
    {"self", NULL, COLUMN_WEIGHT, 0},
    {"function", "function", COLUMN_FUNCTION, 0},
    {"file", "mostly at", COLUMN_FILE, COLUMN_IF_USED},
    {"line", NULL, COLUMN_LINE, 0},
    {0}};

static const struct column CALLER_COLUMNS[] = {{"total_percent", "total", COLUMN_PERCENT, 0},
                                               {"total", NULL, COLUMN_WEIGHT, 0},
                                               {"function", "function", COLUMN_FUNCTION, 0},
                                               {0}};

static const struct column PYTHON_COLUMNS[] = {{"self_percent", "self", COLUMN_PERCENT, 0},
                                               {"self", NULL, COLUMN_WEIGHT, 0},
                                               {"function", "function", COLUMN_FUNCTION, 0},
                                               {"file", "file", COLUMN_FILE, 0},
                                               {0}};

/* A spot for each function, whose frame is on its hottest line. */
static GArray *sum_work(const struct profile *profile, const uint8_t *activities) {
    struct spots lines;
    spots_init(&lines, profile, BY_LINE, activities);
    g_array_sort(lines.list, spots_by_self);
    GArray *functions = g_array_new(FALSE, TRUE, sizeof(struct spot));
    g_array_set_size(functions, profile->names.functions->len);
    for (size_t i = 0; i < lines.list->len; i++) {
        const struct spot *line = spot_at(lines.list, i);
        struct spot *sum = spot_at(functions, line->function - names_function(&profile->names, 0));
        if (!sum->frame) *sum = (struct spot){.function = line->function, .frame = line->frame};
        sum->self += line->self;
        sum->variance += line->variance;
    }
    spots_clear(&lines);
    g_array_sort(functions, spots_by_self);
    return functions;
}

static void add_hot_spots(struct report *report, const struct query *query) {
    const struct activity_cost *sums = query->sums;
    struct report_table *table =
        report_add_table(report, "hot_spots", "Hot spots", HOT_COLUMNS, query->top);
    uint64_t running = 0;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) running += sums[i].weight - sums[i].blocked;
    g_autoptr(GArray) functions = sum_work(report->profile, query->activities);
    for (size_t i = 0; i < functions->len && spot_at(functions, i)->self; i++) {
        const struct spot *spot = spot_at(functions, i);
        const char *file = spot->frame->file;
        const char *module =
            spot->function->named ? module_path(report->profile, spot->function) : NULL;
        /* The time on the CPU is known, and only its division is sampled. */
        double margin = margin_of(spot->variance * (1 - (double)spot->self / (double)running));
        ADD_ROW(table, NUMBER(report_share(report, (double)spot->self)),
                NUMBER(report_share(report, margin)), NUMBER(spot->self),
                TEXT(spot->function->name), TEXT(file ? file : module),
                NUMBER(file ? (double)spot->frame->line : NAN));
    }
}

/* A Python function's own work is done by the interpreter and the C code below its frame. */
static void add_python(struct report *report, const struct query *query) {
    const struct profile *profile = report->profile;
    const struct names *names = &profile->names;
    g_autoptr(GArray) functions = g_array_new(FALSE, TRUE, sizeof(struct spot));
    g_array_set_size(functions, names->functions->len);
    bool has_any = false;
    for (size_t i = 0; i < functions->len; i++) {
        const struct function *function = names_function(names, i);
        if (!is_python(function)) continue;
        spot_at(functions, i)->function = function;
        has_any = true;
    }
    if (!has_any) return;
    g_autofree struct spot **innermost = NEW_ARRAY(struct spot *, profile->stacks.count);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        struct spot *own = spot_at(functions, innermost_frame(profile, i)->function);
        innermost[i] = own->function ? own : innermost[profile->stacks.nodes[i].parent];
        if (innermost[i] && query->activities[i] == ACTIVITY_WORK)
            innermost[i]->self += profile->costs[i].weight;
    }
    g_array_sort(functions, spots_by_self);
    struct report_table *table =
        report_add_table(report, "python", "Python functions, with the C code that they call",
                         PYTHON_COLUMNS, query->top);
    for (size_t i = 0; i < functions->len && spot_at(functions, i)->self; i++) {
        const struct spot *spot = spot_at(functions, i);
        ADD_ROW(table, SHARE_AND_WEIGHT(report, spot->self), TEXT(spot->function->name),
                TEXT(spot->function->file));
    }
}

/* For each node of the program's own, the weight that it does not just pass to one callee or keep
 * for itself. A library routine says little without its caller, so what goes there counts too. */
static uint64_t *find_forks(const struct profile *profile, const struct weighed_tree *tree,
                            const uint8_t *activities) {
    const struct call_node *nodes = tree->calls.nodes;
    uint64_t *forks = NEW_ARRAY(uint64_t, tree->calls.count);
    for (uint32_t i = 1; i < tree->calls.count; i++) {
        uint32_t parent = nodes[i].parent;
        if (!parent) continue;
        const struct function *callee = names_function(&profile->names, nodes[i].label);
        bool is_routine =
            !callee->mark && tree->self[i] > tree->total[i] / 2 && !callee->file &&
            callee->module != names_function(&profile->names, nodes[parent].label)->module;
        if (!is_routine) forks[parent] = MAX(forks[parent], tree->total[i]);
    }
    for (uint32_t i = 1; i < tree->calls.count; i++)
        forks[i] = tree->total[i] - MAX(forks[i], tree->self[i]);
    for (uint32_t i = 1; i < profile->stacks.count; i++)
        if (activities[i] != ACTIVITY_WORK) forks[tree->calls.node_of_stack[i]] = 0;
    return forks;
}

static void add_callers(struct report *report, const struct query *query) {
    const struct names *names = &report->profile->names;
    struct weighed_tree tree;
    weighed_tree_init(&tree, report->profile);
    g_autofree uint64_t *forks = find_forks(report->profile, &tree, query->activities);
    g_autoptr(GArray) functions = g_array_new(FALSE, TRUE, sizeof(struct spot));
    g_array_set_size(functions, names->functions->len);
    for (uint32_t i = 1; i < tree.calls.count; i++) {
        const struct call_node *node = &tree.calls.nodes[i];
        struct spot *spot = spot_at(functions, node->label);
        spot->function = names_function(names, node->label);
        spot->self += forks[i];
        if (node->outermost) spot->total += tree.total[i];
    }
    weighed_tree_clear(&tree);

    struct report_table *table = report_add_table(
        report, "callers", "Callers that divide their time", CALLER_COLUMNS, query->top);
    table->minor = true;
    g_array_sort(functions, spots_by_total);
    for (size_t i = 0; i < functions->len; i++) {
        const struct spot *spot = spot_at(functions, i);
        if (report_share(report, (double)spot->self) >= NOTABLE_PART)
            ADD_ROW(table, SHARE_AND_WEIGHT(report, spot->total), TEXT(spot->function->name));
    }
}

static const char *advise(const struct report *report, const struct activity_cost *sums) {
    const struct profile *profile = report->profile;
    if (!run_is_sampled(profile->run)) return "Next: ebs_report --view=tree.";
    uint64_t others = sums[ACTIVITY_OPENMP].weight + sums[ACTIVITY_BLOCKED].weight;
    if (report_share(report, (double)sums[ACTIVITY_MPI].weight) >= NOTABLE_WAIT &&
        run_count_ranks(profile->run, NULL) > 1)
        return "Next: ebs_report --view=ranks shows whether imbalance makes MPI wait.";
    if (report_share(report, (double)others) >= NOTABLE_WAIT && profile->thread_count > 1)
        return "Next: ebs_report --view=threads shows whether imbalance makes them wait.";
    return "Next: ebs_report --view=source, --view=callers or --view=tree.";
}

void view_overview(struct report *report, const struct query *query) {
    report->is_overview = true;
    add_hot_spots(report, query);
    add_python(report, query);
    if (report->profile->run->modules.timer_groups->len) view_timers(report, query);
    add_callers(report, query);
    add_main_waits(report, query);
    report->advice = advise(report, query->sums);
    if (def_value(report->profile->run->def, "openacc", NULL))
        report->advice = "Next: ebs_report --view=openacc shows regions and transfers.";
    if (!query->gpu || query->is_of_gpu) return;
    add_gpu_facts(report, query->gpu);
    g_array_unref(add_gpu_activities(report, query));
    report->advice = "Next: ebs_report --view=gpu shows launch paths, stalls and source lines.";
    add_gpu_counters(report, query);
}
