#include "runtime/settings/launch.h"

#include <string.h>
#include <sys/utsname.h>

#include "runtime/settings/settings.h"
#include "runtime/system/system.h"

enum { MAX_RANK = INT_MAX };

/* Slurm numbers its batch, external and interactive steps from here. */
static const uint64_t FIRST_SPECIAL_SLURM_STEP = 0xfffffff0;

struct launcher {
    const char *name;
    const char *rank;
    const char *ranks[2];
    const char *job[2];  /* the first is unique to a launch, together with the second */
    const char *salt[2]; /* tell apart launches where even that may repeat */
};

/* The first that gives a rank counts. Slurm is last, as mpirun starts its daemons through it. */
static const struct launcher launchers[] = {
    {"pals", "PALS_RANKID", {"PMI_SIZE"}, {"PALS_APID"}, {0}},
    {"pmi", "PMI_RANK", {"PMI_SIZE"}, {"PMI_JOBID"}, {"SLURM_JOB_ID", "FLUX_JOB_ID"}},
    {"pmix",
     "PMIX_RANK",
     {"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"},
     {"PMIX_NAMESPACE"},
     {"OMPI_MCA_orte_hnp_uri", "SLURM_RESTART_COUNT"}},
    {"alps", "ALPS_APP_PE", {0}, {"ALPS_APP_ID"}, {0}},
    {"ompi",
     "OMPI_COMM_WORLD_RANK",
     {"OMPI_COMM_WORLD_SIZE"},
     {"OMPI_MCA_ess_base_jobid"},
     {"OMPI_MCA_orte_hnp_uri"}},
    {"slurm",
     "SLURM_PROCID",
     {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"},
     {"SLURM_JOB_ID", "SLURM_STEP_ID"},
     {"SLURM_RESTART_COUNT"}},
};

static const char *value_of(char *const *environment, const char *name) {
    const char *value = name ? environment_value(environment, name) : NULL;
    return value && *value ? value : NULL;
}

/* The shell of a batch script has SLURM_PROCID=0 too, but is in no real step. */
static bool is_in_slurm_batch_shell(char *const *environment) {
    uint64_t step = 0;
    return value_of(environment, "SLURM_JOB_ID") &&
           (!parse_decimal(value_of(environment, "SLURM_STEP_ID"), &step) ||
            step >= FIRST_SPECIAL_SLURM_STEP);
}

static const struct launcher *find_launcher(char *const *environment, uint64_t *rank) {
    size_t count = COUNT_OF(launchers) - is_in_slurm_batch_shell(environment);
    for (size_t i = 0; i < count; i++)
        if (parse_decimal(value_of(environment, launchers[i].rank), rank) && *rank <= MAX_RANK)
            return &launchers[i];
    *rank = 0;
    return NULL;
}

static uint64_t digest(char *const *environment, const char *const names[2], uint64_t seed) {
    for (int i = 0; i < 2; i++) {
        const char *value = value_of(environment, names[i]);
        if (value) seed = hash_text(seed + 1, value);
    }
    return seed;
}

/* 0 without a launcher. */
static uint64_t digest_launcher_variables(char *const *environment) {
    uint64_t rank = 0;
    const struct launcher *launcher = find_launcher(environment, &rank);
    if (!launcher) return 0;
    return digest(environment, launcher->job, hash_text(rank, launcher->name)) | 1;
}

/* Run names are typed on command lines, and are parts of LAUNCH_VARIABLE and of file names. */
static void make_plain(char *name) {
    for (; *name; name++)
        if (*name <= ' ' || *name > 'z' || strchr("!\"#$&'()*/:;<>?[\\]`", *name)) *name = '_';
}

static void name_launched_run(struct launch *launch, const struct launcher *launcher,
                              char *const *environment) {
    for (int i = 0; i < 2 && !launch->ranks; i++)
        if (!parse_decimal(value_of(environment, launcher->ranks[i]), &launch->ranks) ||
            launch->ranks > MAX_RANK || launch->ranks <= launch->rank)
            launch->ranks = 0;
    const char *job = value_of(environment, launcher->job[0]);
    const char *step = value_of(environment, launcher->job[1]);
    launch->run_reused = !job;

    struct text run = text_in(launch->run, sizeof launch->run - sizeof "-12345678");
    text_add(&run, "%s", launcher->name);
    if (job) text_add(&run, "-%s%s%s", job, step ? "." : "", step ? step : "");
    if (!job && launch->ranks) text_add(&run, "-%lu-ranks", launch->ranks);
    uint64_t salt = digest(environment, launcher->salt, 0);
    if (text_is_full(&run)) salt = digest(environment, launcher->job, salt);
    run.capacity = sizeof launch->run;
    if (salt) text_add(&run, "-%lx", salt >> 32);
}

static void become_leader(struct launch *launch, char *const *environment) {
    struct utsname system = {0};
    SYS(uname, &system);
    launch->leader_pid = SYS(getpid);
    launch->leader =
        hash_text(mix_bits(clock_ns(CLOCK_REALTIME)) + launch->leader_pid, system.nodename);
    launch->ranks = 0;
    launch->run_reused = false;
    const struct launcher *launcher = find_launcher(environment, &launch->rank);
    launch->has_rank = launcher;
    if (launcher) {
        name_launched_run(launch, launcher, environment);
    } else {
        struct text run = text_in(launch->run, sizeof launch->run);
        text_add(&run, "%lu-%lx", launch->leader_pid, launch->leader >> 32);
    }
    make_plain(launch->run);
}

static bool take_field(const char **cursor, uint64_t *field) {
    return parse_number(cursor, 16, field) && *(*cursor)++ == ':';
}

/* Reads what launch_export() wrote. */
static bool inherit(struct launch *launch, const char *text) {
    uint64_t has_rank = 0, run_reused = 0;
    if (!text || !take_field(&text, &launch->launcher_variables) || !take_field(&text, &has_rank) ||
        !take_field(&text, &launch->rank) || !take_field(&text, &launch->ranks) ||
        !take_field(&text, &launch->leader) || !take_field(&text, &launch->leader_pid) ||
        !take_field(&text, &run_reused) || !take_field(&text, &launch->directory_setting))
        return false;
    size_t run_length = strcspn(text, ":");
    if (run_length >= sizeof launch->run || !after_prefix(text + run_length, ":/")) return false;
    launch->has_rank = has_rank;
    launch->run_reused = run_reused;
    memcpy(launch->run, text, run_length);
    launch->run[run_length] = 0;
    make_plain(launch->run);
    struct text directory = text_in(launch->directory, sizeof launch->directory);
    text_add(&directory, "%s", text + run_length + 1);
    return true;
}

static void resolve_directory(struct launch *launch, const char *setting) {
    char start[PATH_MAX] = "";
    struct text directory = text_in(launch->directory, sizeof launch->directory);
    if (*setting != '/')
        text_add(&directory, "%s%s", SYS(getcwd, start, sizeof start) > 0 ? start : ".",
                 *setting ? "/" : "");
    text_add(&directory, "%s", setting);
    launch->directory_setting = hash_text(0, setting);
}

void launch_identify(struct launch *launch, char *const *environment, const char *directory) {
    bool inherited = inherit(launch, environment_value(environment, LAUNCH_VARIABLE));
    uint64_t variables = digest_launcher_variables(environment);
    if (!inherited || (variables && variables != launch->launcher_variables))
        become_leader(launch, environment);
    /* A child writes where its ancestors do, wherever they have moved to. */
    if (!inherited || launch->directory_setting != hash_text(0, directory))
        resolve_directory(launch, directory);
}

bool launch_is_leader(const struct launch *launch) {
    return launch->leader_pid == (uint64_t)SYS(getpid);
}

void launch_export(struct launch *launch, char *const *environment, struct text *variable) {
    uint64_t variables = digest_launcher_variables(environment);
    if (variables) launch->launcher_variables = variables;
    text_add(variable, LAUNCH_VARIABLE "=%lx:%u:%lx:%lx:%lx:%lx:%u:%lx:%s:%s",
             launch->launcher_variables, launch->has_rank, launch->rank, launch->ranks,
             launch->leader, launch->leader_pid, launch->run_reused, launch->directory_setting,
             launch->run, launch->directory);
}
