/* Other places for a file that is not where it was. */
#ifndef EBS_SYMBOLS_ELSEWHERE_H
#define EBS_SYMBOLS_ELSEWHERE_H

#include <glib.h>

/* The regular files, under the colon-separated directories in `variable`, whose names are tails
 * of `path`. The longest tails come first. The array owns them. */
GPtrArray *search_path_matches(const char *variable, const char *path);

/* Asks the servers in DEBUGINFOD_URLS, if the user has set that. `kind` is "debuginfo",
 * "executable" or, with the file's name, "source". Returns a path to be freed, or NULL. */
char *debuginfod_fetch(const char *kind, const char *build_id, const char *source);

#endif
