/* The facts at the head of a report: what was measured, and what is missing from it. */
#ifndef EBS_REPORT_SUMMARY_H
#define EBS_REPORT_SUMMARY_H

#include "postproc/report/costs.h"
#include "postproc/report/model.h"

/* `activities` are those of the profile's stacks. */
void add_summary(struct report *report, const uint8_t *activities,
                 const struct activity_cost sums[ACTIVITY_COUNT]);

/* The filters that the user gave, if any. */
void add_selection(struct report *report);

/* What is missing from a profile, which need not be the report's. */
void add_all_losses(struct report *report, const struct profile *profile);

/* For outputs without a summary: tells on stderr what is missing, and the runtime's notes. */
void say_losses(const struct profile *profile);

/* From the first event of any thread to the last. */
double elapsed_seconds(const struct profile *profile);

#endif
