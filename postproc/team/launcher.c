#include "postproc/team/launcher.h"

#include <glib.h>

/* Slurm is last, as mpirun starts its daemons through it. */
static const struct {
    const char *number, *count;
    bool has_mpi;
} LAUNCHERS[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", true},
    {"PALS_RANKID", "PMI_SIZE", true},
    {"PMI_RANK", "PMI_SIZE", true},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", true},
    {"ALPS_APP_PE", "PMI_SIZE", true},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", false},
};

/* Leaves *value alone if it returns false. Slurm's batch and interactive steps are out of range. */
static bool read_variable(const char *name, unsigned *value) {
    const char *text = g_getenv(name);
    guint64 number;
    if (!text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, NULL)) return false;
    *value = number;
    return true;
}

/* The shells of a batch script and of `srun --pty` have a task's variables, but run only once. */
static bool is_slurm_shell(const struct launched_task *task) {
    unsigned step, tasks = 0;
    if (!task->has_mpi && !read_variable("SLURM_STEP_ID", &step)) return true;
    read_variable("SLURM_STEP_NUM_TASKS", &tasks);
    bool under_mpirun = g_getenv("OMPI_COMM_WORLD_RANK") || g_getenv("MPI_LOCALNRANKS");
    return g_getenv("SLURM_PTY_PORT") && !under_mpirun && task->count == tasks;
}

struct launched_task launched_task(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(LAUNCHERS); i++) {
        struct launched_task task = {.has_mpi = LAUNCHERS[i].has_mpi};
        if (!read_variable(LAUNCHERS[i].number, &task.number)) continue;
        read_variable(LAUNCHERS[i].count, &task.count);
        if (is_slurm_shell(&task)) break;
        return task;
    }
    return (struct launched_task){.count = 1};
}
