/* Writes an OTF2 archive. docs/outputs.md describes it. */
#ifndef EBS_OTF2_H
#define EBS_OTF2_H

#include "postproc/tree/profile.h"
#include "postproc/write/places.h"
#include "postproc/write/results.h"

#define OTF2_ARCHIVE_NAME "ebstrace"
/* Near the start of the anchor file and of the global definitions. */
#define OTF2_CREATOR "ebs2otf"

enum otf2_style { OTF2_CALLING_CONTEXTS, OTF2_ENTER_LEAVE };

/* Fails at the start if it would not fit. Any error is a failure. */
void write_otf2(const struct results *results, const struct profile *profile,
                const struct place_rules *rules, enum otf2_style style);

#endif
