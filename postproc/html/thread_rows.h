/* A row for each CPU thread. */
#ifndef EBS_HTML_THREAD_ROWS_H
#define EBS_HTML_THREAD_ROWS_H

#include "postproc/html/rows.h"

struct thread_stacks {
    const struct profile *profile;
    uint32_t *ends; /* from stack_set_add_profile() */
};

/* `stacks` must last until the rows are filled. */
void add_thread_rows(GArray *rows, const struct thread_stacks *stacks);

#endif
