/* The sampling signal, and the program's illusion that it still owns that signal.
 *
 * It is SIGURG: left pending over exec, or with its handler gone, it does nothing, and being no
 * real-time signal it fills no queue. The kernel always has our handler, with the signal unblocked.
 * What the program asks for instead is kept here and reported back
 * to it, and a SIGURG that is not ours gets to it as it asked. All is signal-safe.
 */
#ifndef EBS_SIGNALS_H
#define EBS_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

enum { SAMPLING_SIGNAL = SIGURG };

/* The si_value of our timers. */
extern char sampling_timer_tag;

void signals_install(void);
bool signal_is_ours(const siginfo_t *info);

/* For the calling thread. A new thread inherits the real mask, and must be told the rest. */
bool signals_program_blocks_ours(void);
void signals_unblock(bool program_blocks);

typedef int sigaction_function(int, const struct sigaction *, struct sigaction *);
typedef int sigmask_function(int, const sigset_t *, sigset_t *);

/* These stand in for libc's functions, and return what `real` does. Only the first word of a
 * sigset_t is touched. */
int signals_sigaction(sigaction_function *real, int number, const struct sigaction *action,
                      struct sigaction *previous);
int signals_sigmask(sigmask_function *real, int how, const sigset_t *set, sigset_t *previous);

#endif
