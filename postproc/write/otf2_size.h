/* Foresees the size of an OTF2 archive's samples. */
#ifndef EBS_OTF2_SIZE_H
#define EBS_OTF2_SIZE_H

#include "postproc/write/otf2_definitions.h"

/* Fails if the archive would not fit. */
void otf2_need_room(const struct results *results, const struct otf2_layout *layout);

#endif
