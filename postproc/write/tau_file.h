/* The parts that every profile.N.C.T file has. */
#ifndef EBS_TAU_FILE_H
#define EBS_TAU_FILE_H

#include "postproc/probes/tau_timers.h"
#include "postproc/write/tau.h"

/* Longer names are cut, so that rows stay within what pprof can read. */
enum { MAX_TAU_NAME_BYTES = 4000 };

/* Opens the thread's file in `folder`, and writes the rows of its timers. The caller must add
 * exactly `rows` more. */
void tau_file_open(struct result_file *file, const struct results *results, const char *folder,
                   const struct profile *profile, const struct thread *thread, size_t rows,
                   const struct tau_timers *timers);

/* Ends a row of which the opening quote and the name are written. */
void tau_file_end_row(struct result_file *file, const struct profile *profile, struct cost total,
                      uint64_t self, const char *groups);

/* The same, with child calls. */
void append_tau_values(GString *text, const struct profile *profile,
                       const struct timer_total *total, const char *groups);

void tau_file_close(struct result_file *file, const struct tau_timers *timers);

void append_tau_metric(GString *text, const struct run *run);

#endif
