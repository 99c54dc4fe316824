#include "runtime/gpu/cuda/series.h"

#include "runtime/gpu/cuda/gpu_file.h"
#include "runtime/gpu/cuda/meter.h"
#include "runtime/gpu/cuda/plugin.h"
#include "runtime/system/system.h"

enum {
    MAX_LAUNCHES = MAX_RANGES - 1, /* so that a range which is none of ours shows */
    MAX_GUESTS_IN_A_ROW = 16,      /* more would cost more than starting again */
    MAX_MS = 500,                  /* a killed process loses its open series */
};

static struct meter *_Atomic meter;
static bool stays_single; /* since ranges did not match launches */

static struct series {
    _Atomic size_t length;
    size_t guests_in_a_row;
    struct member {
        struct measurement launch;
        struct launch_ids ids;
        uint64_t start_ns, end_ns; /* of the call */
        uint64_t spent_ns;         /* with that of the guests after it */
    } members[MAX_LAUNCHES];
} series;

bool series_is_open(void) { return meter; }

size_t series_unrecorded(void) { return series.length; }

static size_t passes(void) {
    return meter_plan(meter)->schedules[series.members[0].launch.schedule].passes;
}

static void charge_time_since(uint64_t start_ns) {
    series.members[series.length - series.guests_in_a_row - 1].spent_ns +=
        monotonic_ns() - start_ns;
}

static void record_values(const struct member *member, const double *values) {
    static bool is_noted;
    const struct plan *plan = meter_plan(meter);
    uint64_t time_us = member->start_ns / NS_PER_US;
    if (!is_noted)
        gpu_file_define("note",
                        "this run's times are distorted: launches whose GPU counters were "
                        "measured ran alone, replayed if need be, while the program waited");
    is_noted = true;
    gpu_file_add(RECORD(EBS_RECORD_GPU_MEASURED, time_us, plan->device, member->launch.kernel,
                        passes(), member->spent_ns));
    if (member->launch.role == MEASURED) plan_record(plan, member->launch, time_us, values);
}

/* `values` is NULL if they are lost. The call returned as the kernel ended. */
static void record(const struct member *member, const double *values) {
    bool is_timed = values && values[DURATION_COUNTER] >= 0;
    uint64_t start_ns = is_timed ? member->end_ns - (uint64_t)values[DURATION_COUNTER] : 0;
    gpu_file_lock();
    activity_add_kernel(member->ids, member->launch.device, member->launch.kernel, start_ns,
                        member->end_ns);
    if (values && member->launch.role != GUEST) record_values(member, values);
    gpu_file_unlock();
}

/* Ranges have no names, so only their number shows that each is the launch of that place. */
static bool stop_and_check(size_t runs) {
    long ranges = meter_stop(meter);
    if (ranges == (long)runs) return true;
    if (ranges >= 0)
        warn("some GPU kernels have no counters or times: CUPTI's did not match the launches");
    stays_single = true;
    return false;
}

static void end_after(size_t runs) {
    uint64_t start_ns = monotonic_ns();
    bool has_values = stop_and_check(runs);
    charge_time_since(start_ns);
    for (size_t i = 0; i < runs; i++) {
        double values[MAX_COUNTERS];
        record(&series.members[i], has_values && meter_read(meter, i, values) ? values : NULL);
    }
    series.length = 0;
    meter = NULL;
}

void series_end(void) {
    if (meter) end_after(series.length);
}

static bool fits(const struct measurement *launch) {
    const struct measurement *first = &series.members[0].launch;
    return launch->context == first->context &&
           (launch->role == GUEST ? series.guests_in_a_row < MAX_GUESTS_IN_A_ROW
                                  : launch->schedule == first->schedule);
}

const struct plan *series_join(struct measurement *launch, struct launch_ids ids) {
    if (meter && !fits(launch)) series_end();
    uint64_t start_ns = monotonic_ns();
    if (!meter && launch->role != GUEST) meter = meter_start(launch);
    if (!meter) return NULL;
    launch->device = meter_plan(meter)->device;
    series.guests_in_a_row = launch->role == GUEST ? series.guests_in_a_row + 1 : 0;
    series.members[series.length++] = (struct member){*launch, ids, start_ns, 0, 0};
    activity_time_kernels(false);
    return meter_plan(meter);
}

void series_launched(bool has_run) {
    struct member *last = &series.members[series.length - 1];
    last->end_ns = monotonic_ns();
    charge_time_since(last->start_ns);
    if (!has_run || stays_single || passes() > 1 || series.length == MAX_LAUNCHES ||
        last->end_ns - series.members[0].start_ns > (uint64_t)MAX_MS * NS_PER_MS)
        end_after(series.length - !has_run);
    activity_time_kernels(true); /* before a replay has stopped, this would lose later kernels */
}
