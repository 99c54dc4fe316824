/* What tau_exec can tell of the program that it is about to start. */
#ifndef EBS_TARGET_H
#define EBS_TARGET_H

/* Returns why the runtime cannot be preloaded into `command`, with the cure, or NULL. */
const char *target_obstacle(const char *command);

#endif
