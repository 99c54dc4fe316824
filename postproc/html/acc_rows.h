/* A row for each thread that used OpenACC, which shows the innermost span that it was in. */
#ifndef EBS_HTML_ACC_ROWS_H
#define EBS_HTML_ACC_ROWS_H

#include "postproc/html/rows.h"
#include "postproc/openacc/acc_profile.h"

struct acc_rows;

/* `acc` must keep its times. Returns what the rows refer to: g_free() it once they are filled. */
struct acc_rows *add_acc_rows(GArray *rows, struct stack_set *set, const struct acc_profile *acc);

#endif
