/* With several metrics, each has a folder of its own in profiles/. */
#ifndef EBS_TAU_FOLDERS_H
#define EBS_TAU_FOLDERS_H

#include "postproc/read/runs.h"
#include "postproc/write/results.h"

/* That of the run's present metric. It lasts. */
const char *tau_profiles_folder(const struct run *run);

/* Adds a struct result_kind like `profiles` for the folder of each metric, and for those that an
 * earlier use of the command has left in `directory`. */
void add_tau_folders(GArray *kinds, struct result_kind profiles, const struct run *run,
                     const char *directory);

#endif
