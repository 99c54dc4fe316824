/* Puts a command's result files in place. They are written aside and moved when all are whole;
 * then they replace all of its earlier results, and nothing else. */
#ifndef EBS_RESULTS_H
#define EBS_RESULTS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct result_kind {
    const char *folder;    /* inside the output directory; "" for itself */
    const char *pattern;   /* a regular expression for the whole name */
    const char *signature; /* near the start of each such file that we wrote */
    bool written;          /* by this command; otherwise earlier ones are only removed */
};

struct results {
    const char *directory;
    char *staging; /* where the files are written, with the same folders */
    /* Ends with an empty one. The first kind is removed first and put in place last. */
    const struct result_kind *kinds;
    int lock;
};

/* Makes the directory. Fails if it cannot be written, if the same command is writing there, or if
 * it holds a file that is not ours under a name that we need. From here on, a failure or an
 * interruption removes what was written. Call it while no other thread runs. */
void results_begin(struct results *results, const char *directory, const struct result_kind *kinds);

/* Dissolves the team first. */
void results_commit(struct results *results);

/* Turns SIGHUP, SIGINT and SIGTERM into failures. Call it while no other thread runs. */
void catch_interruptions(void);

/* All of the team must call these two. The second fails if `what` would not fit, and offers
 * `smaller` instead. */
bool results_fit(const struct results *results, double bytes);
void results_need_room(const struct results *results, double bytes, const char *what,
                       const char *smaller);

/* A text file: append to `text`. Any error is a failure. */
struct result_file {
    GString *text;
    char *path;
    int fd;
};

/* `name` may start with a folder. */
void result_open(struct result_file *file, const struct results *results, const char *name);
/* The same, for more at the end of a file that was closed. */
void result_extend(struct result_file *file, const struct results *results, const char *name);
void result_flush(struct result_file *file);
void result_close(struct result_file *file);

/* Call it after each line. Parallel file systems want large writes. */
static inline void result_spill(struct result_file *file) {
    if (file->text->len >= 1 << 20) result_flush(file);
}

#endif
