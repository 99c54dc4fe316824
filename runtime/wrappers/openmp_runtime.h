/* Which OpenMP runtime a call was meant for. A process may have several, each loaded privately by
 * a plug-in, and handing one's work to another would corrupt it. */
#ifndef EBS_OPENMP_RUNTIME_H
#define EBS_OPENMP_RUNTIME_H

/* GCC's entry points that we wrap, with their symbol versions. */
#define GOMP_REGIONS(X)                                                                            \
    X(GOMP_parallel, "GOMP_4.0")                                                                   \
    X(GOMP_parallel_sections, "GOMP_4.0")                                                          \
    X(GOMP_parallel_loop_static, "GOMP_4.0")                                                       \
    X(GOMP_parallel_loop_dynamic, "GOMP_4.0")                                                      \
    X(GOMP_parallel_loop_guided, "GOMP_4.0")                                                       \
    X(GOMP_parallel_loop_runtime, "GOMP_4.0")                                                      \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5")                                         \
    X(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5")                                          \
    X(GOMP_parallel_reductions, "GOMP_5.0")                                                        \
    X(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0")                                         \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0")

#define GOMP_WAITS(X)                                                                              \
    X(GOMP_barrier, "GOMP_1.0", BARRIER)                                                           \
    X(GOMP_loop_end, "GOMP_1.0", BARRIER)                                                          \
    X(GOMP_sections_end, "GOMP_1.0", BARRIER)                                                      \
    X(GOMP_single_copy_start, "GOMP_1.0", BARRIER)                                                 \
    X(GOMP_single_copy_end, "GOMP_1.0", BARRIER)                                                   \
    X(GOMP_barrier_cancel, "GOMP_4.0", BARRIER)                                                    \
    X(GOMP_loop_end_cancel, "GOMP_4.0", BARRIER)                                                   \
    X(GOMP_sections_end_cancel, "GOMP_4.0", BARRIER)                                               \
    X(GOMP_workshare_task_reduction_unregister, "GOMP_5.0", BARRIER)                               \
    X(GOMP_atomic_start, "GOMP_1.0", LOCK)                                                         \
    X(GOMP_ordered_start, "GOMP_1.0", LOCK)                                                        \
    X(GOMP_critical_start, "GOMP_1.0", LOCK)                                                       \
    X(GOMP_critical_name_start, "GOMP_1.0", LOCK)                                                  \
    X(GOMP_taskwait, "GOMP_2.0", TASKWAIT)                                                         \
    X(GOMP_taskwait_depend, "GOMP_5.0", TASKWAIT)                                                  \
    X(GOMP_taskgroup_end, "GOMP_4.0", TASKWAIT)

/* Each with the function that only tries. Callers of OMP_1.0, whose locks have another layout, and
 * code compiled for other runtimes name other versions, and so pass us by. */
#define GOMP_LOCKS(X)                                                                              \
    X(omp_set_lock, "OMP_3.0", omp_test_lock)                                                      \
    X(omp_set_lock_, "OMP_3.0", omp_test_lock_)                                                    \
    X(omp_set_nest_lock, "OMP_3.0", omp_test_nest_lock)                                            \
    X(omp_set_nest_lock_, "OMP_3.0", omp_test_nest_lock_)

#define GOMP_MEMBER(name, ...) void *(name);
#define GOMP_TRIAL_MEMBER(name, version, trial) int (*(trial))(void *lock);
struct openmp_runtime {
    GOMP_REGIONS(GOMP_MEMBER)
    GOMP_WAITS(GOMP_MEMBER)
    GOMP_LOCKS(GOMP_MEMBER)
    GOMP_LOCKS(GOMP_TRIAL_MEMBER) /* NULL where a lock must not be tried first */
};

/* The runtime that the module holding `code` is bound to, or NULL if it uses none. It lasts. */
const struct openmp_runtime *openmp_runtime_of(const void *code);

/* That of a module which calls this entry point. `name` is a constant. */
const struct openmp_runtime *openmp_runtime_for(const char *name);

#endif
