/* OpenACC in an OTF2 archive: one more location for each thread that used it. The definitions are
 * numbered after the GPUs'. */
#ifndef EBS_ACC_OTF2_H
#define EBS_ACC_OTF2_H

#include "postproc/write/otf2_definitions.h"

/* After the GPUs' events. It does nothing without layout->acc, which must keep its times. */
void otf2_write_acc_events(OTF2_Archive *archive, struct otf2_layout *layout);

/* Last, and once after the events. */
void otf2_write_acc_definitions(struct definitions *out);

#endif
