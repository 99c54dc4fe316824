/* The processes that a launcher started on one command. All run the same code on the same data,
 * except that each reads and writes only its share of the threads. At team_dissolve() the leader
 * goes on alone, so what comes after it need know nothing of this.
 *
 * Without a launcher the team is this process, and these calls do nothing. Only the main thread
 * may make them, and every member must, in the same order. */
#ifndef EBS_TEAM_H
#define EBS_TEAM_H

#include "postproc/support/trie.h"

#include <glib.h>
#include <stdbool.h>

/* Call it while no other thread runs. Of several tasks that MPI cannot join, only the first
 * returns. Later calls do nothing. */
void team_join(void);

/* Waits for all, and returns only in the leader. */
void team_dissolve(void);

/* Between these, which only the leader calls, it is a team of its own. */
void team_step_aside(void);
void team_step_back(void);

unsigned team_size(void);
unsigned team_member(void);
static inline bool team_leads(void) { return team_member() == 0; }

void team_wait(void);

/* Adds up everyone's 64-bit words, for everyone. Where one member has filled an element in and the
 * others have left it zero, that copies it, whatever its fields are. */
void team_sum(void *words, size_t bytes);

/* Whether `text` is the same as the leader's. */
bool team_agrees(const char *text);

/* These replace the elements of the receivers' `array`. Only two members take part in a pass. */
void team_broadcast(GArray *array, unsigned from);
void team_pass(GArray *array, unsigned from, unsigned to);

/* Gives everyone the paths of all the tries, under the same new numbers. */
void team_unite(struct trie *trie);

/* Makes an OTF2_Archive collective. It needs more than one member. */
void team_share_archive(void *archive);

#endif
