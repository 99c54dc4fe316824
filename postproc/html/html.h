/* The HTML report: one page that holds its own style, script and data. */
#ifndef EBS_HTML_H
#define EBS_HTML_H

#include "postproc/tree/profile.h"

#include <stdio.h>

/* PROFILE_TOTALS is enough: it replays each thread. */
void write_html(FILE *out, const struct profile *profile);

#endif
