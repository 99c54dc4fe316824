/* Messages to the user, on stderr. Any thread may call these. */
#ifndef EBS_MESSAGES_H
#define EBS_MESSAGES_H

#include <glib.h>
#include <stdbool.h>

/* Prints each distinct message once, and only the first few that share a format, so that a fault
 * common to thousands of ranks does not flood the terminal. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints the message and exits with status 1. */
_Noreturn void fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Sets the one function that fail() calls before it exits; NULL for none. */
void on_failure(void (*clean_up)(void *data), void *data);

/* Replaces the terminal's last line, until the next message. NULL clears it. */
void show_status(const char *text);

/* For one of several processes that would all say the same: only the leader does. After a failure,
 * `end_all` is called unless it is NULL. */
void messages_join(bool leads, void (*end_all)(void));

/* While this is set, the process works on a share of its own, so it speaks for itself. */
void messages_are_own(bool own);

#endif
