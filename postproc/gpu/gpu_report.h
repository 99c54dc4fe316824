/* What the commands print and write of GPU work. */
#ifndef EBS_GPU_REPORT_H
#define EBS_GPU_REPORT_H

#include "postproc/gpu/gpu_stacks.h"
#include "postproc/report/views/views.h"
#include "postproc/write/tau.h"

/* Like gpu_profile_read(), but it fails if there is no GPU data to show. */
struct gpu_profile *gpu_profile_require(const struct profile *cpu);

/* What was measured on the GPUs, and what was lost. */
void add_gpu_facts(struct report *report, const struct gpu_profile *gpu);
void add_gpu_losses(struct report *report, const struct gpu_profile *gpu);

/* For outputs without those: tells on stderr what is missing. Accepts NULL. */
void say_gpu_losses(const struct gpu_profile *gpu);

/* Whether the patterns of `selection`, which may be NULL, let an operation through. */
bool gpu_name_is_selected(const struct selection *selection, const char *name);

/* A table of the kernels, copies and memsets. Returns the numbers of the selected ones, the longest
 * first, which the caller frees. */
GArray *add_gpu_activities(struct report *report, const struct query *query);

/* "NAME: SUBJECT", with a long name shortened unless it would then be another's too. */
const char *gpu_title(struct report *report, const struct gpu_profile *gpu, const char *name,
                      const char *subject);

/* Accepts NULL. */
bool gpu_has_counters(const struct gpu_profile *gpu);

/* What bounds each kernel and, except in the overview, its counters; nothing if there are none. */
void add_gpu_counters(struct report *report, const struct query *query);

/* A profile for each device, beside those of write_tau_profiles(). The team must be dissolved. */
void write_gpu_tau_profiles(const struct results *results, struct gpu_profile *gpu,
                            const struct place_rules *rules);

static inline double percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

#endif
