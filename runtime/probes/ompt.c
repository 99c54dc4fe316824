/* The OpenMP tool interface, as version 5.0 of the standard fixes it. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "runtime/probes/regions.h"
#include "runtime/process/process.h"
#include "runtime/system/library.h"
#include "runtime/wrappers/wrap.h"

enum {
    CALLBACK_PARALLEL_BEGIN = 3,
    CALLBACK_PARALLEL_END = 4,
    CALLBACK_TASK_SCHEDULE = 6,
    CALLBACK_IMPLICIT_TASK = 7,
    CALLBACK_SYNC_REGION_WAIT = 16,
    CALLBACK_MUTEX_ACQUIRE = 26,
    CALLBACK_MUTEX_ACQUIRED = 27,
};
enum { SET_SOMETIMES_PAIRED = 4, SET_ALWAYS = 5 };
enum { SCOPE_BEGIN = 1, SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6 };
enum { MUTEX_LOCK = 1, MUTEX_CRITICAL = 5, MUTEX_ORDERED = 7 };

union tool_data {
    uint64_t value;
    const void *pointer;
};

typedef void *lookup_function(const char *name);
typedef int set_callback_function(int event, void *callback);

struct tool {
    int (*initialize)(lookup_function *lookup, int device, union tool_data *data);
    void (*finalize)(union tool_data *data);
    union tool_data data;
};

#define UNUSED __attribute__((unused))

static const void *runtime_code;
static bool tells_of_tasks;

/* Each callback leaves out the last parameters, which it does not need. */

static void on_parallel_begin(void *task UNUSED, void *frame UNUSED, union tool_data *parallel) {
    parallel->pointer = regions_open(runtime_code, tells_of_tasks);
}

/* Initial tasks count too: each team of a league starts with one. */
static void on_implicit_task(int endpoint, const union tool_data *parallel) {
    if (endpoint == SCOPE_BEGIN && parallel) regions_join(parallel->pointer);
}

/* A thread that waits may turn to a task, so each task remembers what it was waiting for. */
static void on_task_schedule(union tool_data *prior, int status UNUSED,
                             const union tool_data *next) {
    if (!next) return;
    enum ebs_openmp_wait before = regions_wait(next->value);
    if (prior) prior->value = before;
}

static void on_sync_wait(int kind, int endpoint) {
    bool for_tasks = kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP;
    regions_wait(endpoint != SCOPE_BEGIN ? EBS_OPENMP_WORKING
                 : for_tasks             ? EBS_OPENMP_TASKWAIT
                                         : EBS_OPENMP_BARRIER);
}

static void on_mutex_acquire(int kind) {
    if (kind == MUTEX_LOCK || kind == MUTEX_CRITICAL || kind == MUTEX_ORDERED)
        regions_wait(EBS_OPENMP_LOCK);
}

static void on_mutex_acquired(void) { regions_wait(EBS_OPENMP_WORKING); }

/* A runtime may also be linked into the program's own code, which must not be left out. */
static bool is_in_runtime_library(const void *code) {
    static const char *const names[] = {"libomp", "libiomp", "libgomp", "libnvomp", "libcraymp"};
    Dl_info module;
    if (!dladdr(code, &module) || !module.dli_fname) return false;
    const char *slash = strrchr(module.dli_fname, '/');
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (after_prefix(slash ? slash + 1 : module.dli_fname, names[i])) return true;
    return false;
}

static int initialize(lookup_function *lookup, int device UNUSED, union tool_data *data UNUSED) {
    set_callback_function *set = lookup("ompt_set_callback");
    if (!set || set(CALLBACK_PARALLEL_END, regions_close) < SET_SOMETIMES_PAIRED) return false;
    if (is_in_runtime_library(set)) runtime_code = set;
    tells_of_tasks = set(CALLBACK_TASK_SCHEDULE, on_task_schedule) == SET_ALWAYS;
    set(CALLBACK_PARALLEL_BEGIN, on_parallel_begin);
    set(CALLBACK_IMPLICIT_TASK, on_implicit_task);
    set(CALLBACK_SYNC_REGION_WAIT, on_sync_wait);
    if (set(CALLBACK_MUTEX_ACQUIRED, on_mutex_acquired) >= SET_SOMETIMES_PAIRED)
        set(CALLBACK_MUTEX_ACQUIRE, on_mutex_acquire);
    return true;
}

static void finalize(union tool_data *data UNUSED) {}

/* A runtime takes one tool, and any other that the user has brought comes first. */
EXPORT struct tool *ompt_start_tool(unsigned version, const char *runtime) {
    static struct tool tool = {initialize, finalize, {0}};
    __typeof__(&ompt_start_tool) next = library_symbol(RTLD_NEXT, "ompt_start_tool");
    struct tool *other = next ? next(version, runtime) : NULL;
    const char *libraries = environment_value(environ, "OMP_TOOL_LIBRARIES");
    process_start();
    bool is_sampled = process.source && process.source != &no_source;
    return other || (libraries && *libraries) || !is_sampled ? other : &tool;
}
