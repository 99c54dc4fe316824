/* Finds the processes that left traces in some directories. */
#ifndef EBS_PROCESSES_H
#define EBS_PROCESSES_H

#include "postproc/read/def_file.h"

/* One image: fork and exec each start another. */
struct process {
    char *directory;
    unsigned pid, nid, cid; /* as in its files' names */
    GArray *tids;           /* of unsigned, ascending: the threads that have a file of any kind */
    struct def def;
    GArray *map; /* of struct mapping; NULL until its run is chosen */
};

/* Returns struct processes with their def files read, in order of start. The array owns them.
 * Fails if a directory cannot be read, or if there is no trace at all. */
GPtrArray *processes_find(char *const *directories);

/* The path of a thread's "raw", "def" or "map" file. The caller frees it. */
char *process_path(const struct process *process, const char *kind, unsigned tid);

/* The path of its "def" or "map" file, under the first of its names that exists. */
char *process_shared_path(const struct process *process, const char *kind);

bool process_is_leader(const struct process *process);

/* Turns a time in its raw files into microseconds since the Unix epoch. */
static inline uint64_t process_epoch_us(const struct process *process, uint64_t time_us) {
    return time_us - process->def.start_us + process->def.start_epoch_us;
}

#endif
