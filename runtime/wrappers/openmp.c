/* libgomp waits in system calls of its own making, so we mark the spans in which it may. */
#include "runtime/probes/regions.h"
#include "runtime/sources/ledger.h"
#include "runtime/unwind/rule.h"
#include "runtime/wrappers/openmp_runtime.h"
#include "runtime/wrappers/waits.h"

/* Under a version that is not the default, the loader finds it but the linker does not: a program
 * linked with libebs still needs its OpenMP runtime. */
#define GOMP_WRAPPER(name, version, ...)                                                           \
    __asm__(".symver gomp_wrap_" #name ", " #name "@" version);                                    \
    EXPORT long gomp_wrap_##name(__VA_ARGS__)

struct region {
    void *reductions; /* GOMP_parallel_reductions reads the first word of the body's data */
    void (*body)(void *);
    void *data;
    const struct openmp_runtime *runtime;
    const struct thread *opener;
    const struct parallel_region *origin;
};

/* That of the region whose body the thread is in. It serves calls whose origin a tail call has
 * hidden. */
static THREAD_LOCAL const struct openmp_runtime *region_runtime;

static inline void do_share(const struct region *region) {
    const struct openmp_runtime *outer = region_runtime;
    region_runtime = region->runtime;
    regions_join(region->origin);
    region->body(region->data);
    region_runtime = outer;
    regions_wait(EBS_OPENMP_BARRIER);
}

static void run_body(void *argument) {
    const struct region *region = argument;
    struct thread *thread = waiting_thread();
    if (!thread) {
        do_share(region);
        return;
    }
    /* The opener goes back to its wait in the wrapper; a worker waits in the loop that calls us. */
    struct wait after = thread->clock.wait;
    if (thread != region->opener) {
        after = (struct wait){.frame = current_frame()};
        after.is_open = unwind_to_caller(&thread->unwinder.home, &after.frame);
    }
    close_wait(thread);
    do_share(region);
    end_wait(&after);
}

typedef long region_function(void (*body)(void *), void *data, ANY_PARAMETERS);

static long open_region(region_function *real, struct region *region, ANY_PARAMETERS) {
    struct thread *thread = waiting_thread();
    region->opener = thread;
    region->origin = regions_open(real, false);
    struct wait outer;
    begin_wait(thread, real, &outer);
    long result = real(run_body, region, ANY_ARGUMENTS);
    end_wait(&outer);
    regions_close();
    return result;
}

#define OPENS_REGION(name, version)                                                                \
    GOMP_WRAPPER(name, version, void (*body)(void *), void *data, ANY_PARAMETERS) {                \
        struct region region = {NULL, body, data, openmp_runtime_of(body), NULL, NULL};            \
        if (region.runtime->name == region.runtime->GOMP_parallel_reductions)                      \
            region.reductions = *(void **)data;                                                    \
        return open_region(region.runtime->name, &region, ANY_ARGUMENTS);                          \
    }

static const struct openmp_runtime *runtime_of_caller(const void *return_address,
                                                      const char *name) {
    const struct openmp_runtime *runtime =
        is_runtime_code((uintptr_t)return_address) ? NULL : openmp_runtime_of(return_address);
    return runtime ? runtime : region_runtime ? region_runtime : openmp_runtime_for(name);
}

static inline long wait_for(enum ebs_openmp_wait wait, any_function *real, ANY_PARAMETERS) {
    enum ebs_openmp_wait before = regions_wait(wait);
    long result = call_that_waits(ANY_ARGUMENTS, real);
    regions_wait(before);
    return result;
}

#define WAITS_IN_REGION(name, version, wait)                                                       \
    GOMP_WRAPPER(name, version, ANY_PARAMETERS) {                                                  \
        return wait_for(EBS_OPENMP_##wait,                                                         \
                        runtime_of_caller(__builtin_return_address(0), #name)->name,               \
                        ANY_ARGUMENTS);                                                            \
    }

/* Most locks are free, and trying costs less than marking a wait. */
#define SETS_LOCK(name, version, trial)                                                            \
    GOMP_WRAPPER(name, version, void *lock) {                                                      \
        const struct openmp_runtime *runtime =                                                     \
            runtime_of_caller(__builtin_return_address(0), #name);                                 \
        if (runtime->trial && runtime->trial(lock)) return 0;                                      \
        return wait_for(EBS_OPENMP_LOCK, runtime->name, (long)lock, 0, 0, 0, 0, 0);                \
    }

GOMP_REGIONS(OPENS_REGION)
GOMP_WAITS(WAITS_IN_REGION)
GOMP_LOCKS(SETS_LOCK)
