/* Messages to the user, on standard error. */
#ifndef EBS_MESSAGE_H
#define EBS_MESSAGE_H

#include "runtime/settings/launch.h"

enum { MAX_MESSAGE = 6000 };

/* Call first. `launch` must last. Notes which file standard error is: if the program later gives
 * its number to another file, messages stay out of that. */
void messages_start(const char *speaker, const struct launch *launch);

/* These take text_add()'s formats, and are signal-safe. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Of all the threads, processes and ranks of a run that say the same, one prints it. */
void say_once(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
