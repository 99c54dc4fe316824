/* Gives each source file one spelling, however its compilation units reached it. */
#ifndef EBS_SYMBOLS_SOURCE_PATHS_H
#define EBS_SYMBOLS_SOURCE_PATHS_H

struct source_paths;

struct source_paths *source_paths_new(void);
void source_paths_free(struct source_paths *paths);

/* Each part is relative to the one before, unless it is absolute; the first two may be empty. The
 * result lives as long as `paths`. */
const char *source_paths_join(struct source_paths *paths, const char *base, const char *directory,
                              const char *name);

#endif
