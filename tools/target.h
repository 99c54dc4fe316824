/* What tau_exec can tell of the program that it is about to start. */
#ifndef EBS_TARGET_H
#define EBS_TARGET_H

/* Searches as execvp() does. Returns a static path, or NULL. */
const char *target_find(const char *command);

/* Returns why the runtime cannot be preloaded into it, with the cure, or NULL. */
const char *target_obstacle(const char *path);

#endif
