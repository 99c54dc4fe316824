/* Shows how far a slow step has come, if stderr is a terminal. One step runs at a time. */
#ifndef EBS_PROGRESS_H
#define EBS_PROGRESS_H

#include <stdint.h>

void progress_begin(const char *title, uint64_t total);

/* Any thread may call it. Outside a step it does nothing. */
void progress_add(uint64_t done);

void progress_end(void);

#endif
