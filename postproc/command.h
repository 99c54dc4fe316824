/* What the post-processors' mains share: options, the choice of a run, and the exit. */
#ifndef EBS_COMMAND_H
#define EBS_COMMAND_H

#include "postproc/read/runs.h"

/* Parses `options`, --help and --version, and leaves the other arguments after argv[0]. */
void command_parse(int *argc, char ***argv, const char *arguments, const char *summary,
                   const GOptionEntry *options);

/* Tells of a mistake on the command line, and exits with status 2. */
_Noreturn void command_refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The exit status for main, once all of stdout is known to be written. */
int command_finish(void);

struct traces {
    bool writes_files, needs_one_task; /* the caller sets these, and leaves the rest zero */
    char **directories;                /* at least one */
    char *output;                      /* -o, or else the first directory */
    char *run_id;
    gboolean list_runs, no_mpi;
    GPtrArray *processes, *runs;
};

/* command_parse() for a command that takes DIR..., with the options that all of those have. */
void traces_parse(struct traces *traces, int argc, char **argv, const char *summary,
                  const GOptionEntry *options);

/* Joins the team, and finds the processes and runs. For --list-runs it prints them and exits. */
void traces_find(struct traces *traces);

/* The same, and returns the chosen run, loaded. */
struct run *traces_open(struct traces *traces);
void traces_close(struct traces *traces);

#endif
