/* Libraries that are loaded only when asked for. Unlike the rest of runtime/system, this is not
 * signal-safe. In a static executable nothing can be loaded, and all return NULL. */
#ifndef EBS_LIBRARY_H
#define EBS_LIBRARY_H

void *library_open(const char *name);

/* Loads nothing. The library then stays loaded. */
void *library_if_loaded(const char *name);

/* With a NULL library, looks among the program's own. */
void *library_symbol(void *library, const char *name);

#endif
