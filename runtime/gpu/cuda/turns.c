#include "runtime/gpu/cuda/turns.h"

#include <ctype.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/gpu/cuda/definitions.h"
#include "runtime/gpu/cuda/devices.h"
#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/gpu/cuda/plugin.h"
#include "runtime/system/system.h"

enum {
    QUIET_MS = 1000,
    SETTLING_LAUNCHES = 2, /* after a rehearsal: they still write back what it stirred */
};

/* Replayed launches of one size, which are still to be measured again. */
struct debt {
    struct debt *next;
    CUcontext context;
    uint32_t device;
    uint64_t threads;
    uint64_t launches[MAX_SCHEDULES];
};

/* By the number of its name. The file's lock guards these. */
static struct kernel {
    bool is_known, is_wanted;
    uint64_t launches_left;
    uint64_t stirs_seen; /* at its last launch */
    struct debt *debts;
} * kernels;
static size_t kernel_count;
static bool has_wanted_one;
static uint64_t stirs; /* of the caches, by us */

/* What each GPU's profiler was last used for. */
static struct setup {
    CUcontext context;
    size_t schedule;
    uint64_t turns, last_ns, settling_left;
} setups[MAX_DEVICES];

static char *(*demangle)(const char *name, char *buffer, size_t *length, int *status);

void turns_start(void) {
    void *library = *host->settings->kernels ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
    if (library) demangle = dlsym(library, "__cxa_demangle");
    dlerror();
}

/* Reports shorten names with "<>" and "...", which here stand for anything. */
static bool matches(const char *pattern, const char *name) {
    char anywhere[2 * MAX_SETTING_LENGTH] = "*", *end = anywhere + 1;
    for (const char *at = pattern; *at; at++) {
        *end++ = *at == '.' && strstr(pattern, "...") ? '*' : *at;
        if (after_prefix(at, "<>")) *end++ = '*';
    }
    *end = '*';
    return strstr(name, pattern) || fnmatch(anywhere, name, 0) == 0;
}

static bool passes_filter(const char *symbol) {
    char *name = demangle && after_prefix(symbol, "_Z") ? demangle(symbol, NULL, NULL, NULL) : NULL;
    TEXT_BUFFER(pattern, MAX_SETTING_LENGTH + 1);
    bool passes = false;
    for (const char *list = host->settings->kernels; !passes && next_in_list(&list, &pattern);)
        passes = matches(pattern.bytes, name ? name : symbol) || !strcmp(pattern.bytes, symbol);
    free(name);
    return passes;
}

static bool has_word_starting(const char *symbol, const char *start) {
    for (const char *at = symbol; (at = strstr(at, start)); at++)
        if (at == symbol || !isalpha((unsigned char)at[-1])) return true;
    return false;
}

static bool is_wanted(const char *symbol) {
    /* They exchange data with other GPUs, which would not take part in a replay. */
    if (has_word_starting(symbol, "nccl") || has_word_starting(symbol, "nvshmem")) return false;
    bool passes = !*host->settings->kernels || passes_filter(symbol);
    has_wanted_one |= passes;
    return passes;
}

void turns_check_filter(void) {
    gpu_file_lock();
    bool is_fruitless = *host->settings->kernels && kernel_count && !has_wanted_one;
    gpu_file_unlock();
    if (is_fruitless)
        warn("no GPU kernel has counters, as none matches \"%s\"; ebs_report --view=gpu lists them",
             host->settings->kernels);
}

static bool make_room(uint64_t number) {
    if (number < kernel_count) return true;
    struct kernel *more = realloc(kernels, 2 * number * sizeof *more);
    if (!more) return false;
    memset(more + kernel_count, 0, (2 * number - kernel_count) * sizeof *more);
    kernels = more;
    kernel_count = 2 * number;
    return true;
}

static struct debt **link_to_debt(const struct measurement *launch) {
    struct debt **link = &kernels[launch->kernel].debts;
    while (*link && ((*link)->context != launch->context || (*link)->threads != launch->threads))
        link = &(*link)->next;
    return link;
}

static size_t first_owed(const struct debt *debt) {
    for (size_t schedule = 1; schedule < MAX_SCHEDULES; schedule++)
        if (debt->launches[schedule]) return schedule;
    return 0;
}

/* A change of schedule or context takes as long as five to ten replays do. So it waits until the
 * setup has had a kernel's worth of them, or is not wanted for a while. */
static bool may_change(const struct setup *setup) {
    return setup->turns >= host->settings->launches ||
           monotonic_ns() - setup->last_ns > (uint64_t)QUIET_MS * NS_PER_MS;
}

static bool choose_further_schedule(struct measurement *launch) {
    const struct debt *debt = *link_to_debt(launch);
    if (!debt || launch->stirs != stirs) return false;
    struct setup *setup = &setups[debt->device];
    bool is_set_up = setup->context == launch->context && debt->launches[setup->schedule];
    launch->schedule = is_set_up ? setup->schedule : first_owed(debt);
    if (!is_set_up) return may_change(setup);
    if (!setup->settling_left) return true;
    setup->settling_left--;
    return false;
}

static bool has_turn(struct kernel *kernel, struct measurement *launch) {
    /* After a stir, it takes a round of the program's launches to fill the caches as before. */
    launch->stirs = kernel->stirs_seen;
    kernel->stirs_seen = stirs;
    return kernel->launches_left ? kernel->launches_left-- : choose_further_schedule(launch);
}

struct measurement turn_take(const char *symbol, CUcontext context, uint64_t threads) {
    struct measurement launch = {.context = context, .threads = threads};
    gpu_file_lock();
    uint64_t number = launch.kernel = define_name(symbol);
    struct kernel *kernel = number && make_room(number) ? &kernels[number] : NULL;
    if (kernel && !kernel->is_known)
        *kernel = (struct kernel){.is_known = true,
                                  .is_wanted = is_wanted(symbol),
                                  .launches_left = host->settings->launches};
    if (kernel && kernel->is_wanted) launch.role = has_turn(kernel, &launch) ? MEASURED : GUEST;
    gpu_file_unlock();
    return launch;
}

void turn_confirm(struct measurement *launch) {
    if (launch->role != MEASURED || launch->schedule == WHOLE_SCHEDULE) return;
    gpu_file_lock();
    if (!choose_further_schedule(launch)) launch->role = GUEST;
    gpu_file_unlock();
}

static void note_setup(struct measurement launch) {
    struct setup *setup = &setups[launch.device];
    bool is_same = setup->context == launch.context && setup->schedule == launch.schedule;
    *setup = (struct setup){launch.context, launch.schedule,
                            (is_same ? setup->turns : 0) + (launch.role == MEASURED),
                            monotonic_ns(), launch.role == REHEARSAL ? SETTLING_LAUNCHES : 0};
}

static void add_debt(struct measurement launch, size_t schedule_count) {
    struct debt **link = link_to_debt(&launch);
    if (!*link && (*link = malloc(sizeof **link)))
        **link = (struct debt){
            .context = launch.context, .device = launch.device, .threads = launch.threads};
    for (size_t i = 1; *link && i < schedule_count; i++) (*link)->launches[i]++;
}

/* A debt that cannot be paid is dropped, or every later launch would try. */
static void pay_debt(struct measurement launch, bool was_measured) {
    struct debt **link = link_to_debt(&launch), *debt = *link;
    if (!debt) return;
    if (was_measured) debt->launches[launch.schedule]--;
    if (was_measured && first_owed(debt)) return;
    *link = debt->next;
    free(debt);
}

void turn_finish(struct measurement launch, size_t schedule_count) {
    if (launch.role == OUTSIDER || launch.role == GUEST) return;
    gpu_file_lock();
    if (schedule_count) note_setup(launch);
    if (launch.schedule == WHOLE_SCHEDULE && schedule_count > 1) {
        stirs++;
        add_debt(launch, schedule_count);
    } else if (launch.role == REHEARSAL && schedule_count) {
        kernels[launch.kernel].stirs_seen = ++stirs;
    } else if (launch.schedule != WHOLE_SCHEDULE) {
        pay_debt(launch, schedule_count);
    }
    gpu_file_unlock();
}
