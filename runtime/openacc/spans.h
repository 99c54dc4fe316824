/* Times what a thread asks of OpenACC, and writes a record as each span ends. Not signal-safe. */
#ifndef EBS_OPENACC_SPANS_H
#define EBS_OPENACC_SPANS_H

#include <stdbool.h>

#include "runtime/trace/format.h"

/* What is not known is 0 or NULL. */
struct span {
    enum ebs_acc_kind kind;
    unsigned flags, line;
    const void *host;
    size_t bytes;
    const char *name, *file, *function;
};

/* Spans of different kinds may nest. These keep errno. */
void span_begin(enum ebs_acc_kind kind);
void span_end(const struct span *span);

bool span_is_open(enum ebs_acc_kind kind);

#endif
