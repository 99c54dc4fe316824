/* The files that ParaProf and pprof read. docs/outputs.md describes them. */
#ifndef EBS_TAU_H
#define EBS_TAU_H

#include "postproc/tree/profile.h"
#include "postproc/write/places.h"
#include "postproc/write/results.h"

#define TAU_PROFILES_FOLDER "profiles"
#define TAU_PROFILE_SIGNATURE "<name>Creator</name><value>ebs_process "
#define TAU_PROCESSED_SIGNATURE "# Written by ebs_process: "

/* profiles/profile.N.0.T. The profile must be PROFILE_BY_THREAD. */
void write_tau_profiles(const struct results *results, const struct profile *profile,
                        const struct place_rules *rules);

/* ebstrace.processed.PID.N.0.T, and the profile.N.0.T that ParaProf pairs each with. Fails at the
 * start if they would not fit. */
void write_tau_processed(const struct results *results, const struct profile *profile,
                         const struct place_rules *rules);

#endif
