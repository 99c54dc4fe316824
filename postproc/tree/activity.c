#include "postproc/tree/activity.h"

#include "postproc/support/arrays.h"

const char *const ACTIVITY_NAMES[] = {"work", "MPI", "OpenMP", "CUDA", "blocked", "idle"};

/* Whose code a function is. */
enum owner { OWNER_PROGRAM, OWNER_SYSTEM, OWNER_MPI, OWNER_OPENMP, OWNER_CUDA, OWNER_BLAS };

struct rule {
    const char *pattern;
    enum owner owner;
};

static const struct rule MODULE_RULES[] = {
    {"^(lib(c|pthread|dl|rt)[.-]|ld-(linux|\\d)|\\[vdso)", OWNER_SYSTEM},
    {"^(libmpi([._]|ch|fort|cxx)|libopen-(pal|rte)\\.|libpmix?\\d*\\.|libuc[pst]\\.|libfabric\\.|"
     "libpsm(2|_infinipath)\\.|mca_\\w+\\.so$)",
     OWNER_MPI},
    {"^(orted|prted?)$", OWNER_MPI}, /* Open MPI starts one for a program without a launcher */
    {"^lib(gomp|omp|iomp5|nvomp|craymp)[.-]", OWNER_OPENMP},
    {"^libcuda(rt)?[.-]", OWNER_CUDA},
    {"^lib(scipy_)?openblas", OWNER_BLAS},
};

/* For libraries that are linked statically. */
static const struct rule FUNCTION_RULES[] = {
    {"^P?MPI_[A-Z][a-z]\\w*$", OWNER_MPI},
    {"^(GOMP_|gomp_|__kmpc?_)", OWNER_OPENMP},
    {"^cuda(\\w+Synchronize|Memcpy\\w*|Malloc\\w*|Free\\w*|LaunchKernel)$", OWNER_CUDA},
};

/* Gives an owner to each of the texts that has none yet and that a rule matches. */
static void apply_rules(const struct rule *rules, size_t rule_count, const char **texts,
                        uint8_t *owners, size_t count) {
    for (const struct rule *rule = rules; rule < rules + rule_count; rule++) {
        g_autoptr(GRegex) pattern = g_regex_new(rule->pattern, G_REGEX_RAW, 0, NULL);
        for (size_t i = 0; i < count; i++)
            if (!owners[i] && g_regex_match(pattern, texts[i], 0, NULL)) owners[i] = rule->owner;
    }
}

static uint8_t *function_owners(const struct profile *profile) {
    const struct modules *modules = &profile->run->modules;
    size_t module_count = modules->identities->len, count = profile->names.functions->len;
    g_autofree const char **texts = NEW_ARRAY(const char *, MAX(module_count, count));
    g_autofree uint8_t *module_owners = NEW_ARRAY(uint8_t, module_count);
    for (size_t i = 0; i < module_count; i++)
        texts[i] = i > MODULE_UNKNOWN ? base_name(modules_get(modules, i)->path) : "";
    apply_rules(MODULE_RULES, G_N_ELEMENTS(MODULE_RULES), texts, module_owners, module_count);

    uint8_t *owners = NEW_ARRAY(uint8_t, count);
    for (size_t i = 0; i < count; i++) {
        const struct function *function = names_function(&profile->names, i);
        bool hides_callers = function->mark == MARK_CUT || function->mark == MARK_LIMITED;
        texts[i] = function->name;
        owners[i] = mark_is_openmp(function->mark)     ? OWNER_OPENMP
                    : function->mark && !hides_callers ? OWNER_SYSTEM
                                                       : module_owners[function->module];
    }
    apply_rules(FUNCTION_RULES, G_N_ELEMENTS(FUNCTION_RULES), texts, owners, count);
    return owners;
}

struct state {
    uint8_t running; /* the activity, unless the thread is blocked */
    bool started;    /* it has left the C library's code that starts a thread */
    bool helper;     /* in a thread of a library's own */
};

static struct state enter(struct state state, enum owner owner) {
    if (owner == OWNER_SYSTEM) return state;
    if (!state.started) state.helper = owner != OWNER_PROGRAM && owner != OWNER_OPENMP;
    state.started = true;
    /* These two call many other libraries, and hardly ever the program. */
    if (state.running == ACTIVITY_MPI || state.running == ACTIVITY_CUDA) return state;
    state.running = owner == OWNER_MPI      ? ACTIVITY_MPI
                    : owner == OWNER_OPENMP ? ACTIVITY_OPENMP
                    : owner == OWNER_CUDA   ? ACTIVITY_CUDA
                                            : ACTIVITY_WORK;
    return state;
}

uint8_t *stack_activities(const struct profile *profile) {
    const struct names *names = &profile->names;
    g_autofree uint8_t *owners = function_owners(profile);
    g_autofree struct state *states = NEW_ARRAY(struct state, profile->stacks.count);
    uint8_t *activities = NEW_ARRAY(uint8_t, profile->stacks.count);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        uint32_t function = names_frame(names, names->span_of_stack[i].first)->function;
        struct state state = states[i] =
            enter(states[profile->stacks.nodes[i].parent], owners[function]);
        activities[i] = state.running;
        if (!stack_is_blocked(profile, i)) continue;
        if (state.helper)
            activities[i] = ACTIVITY_IDLE;
        else if (state.running == ACTIVITY_WORK)
            activities[i] = ACTIVITY_BLOCKED;
    }
    return activities;
}
