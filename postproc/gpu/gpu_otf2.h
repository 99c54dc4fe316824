/* GPUs in an OTF2 archive: an accelerator for each device, with a location for each stream and one
 * for its stall counts. Their definitions are numbered after the CPU's. */
#ifndef EBS_GPU_OTF2_H
#define EBS_GPU_OTF2_H

#include "postproc/gpu/gpu_profile.h"
#include "postproc/write/otf2_definitions.h"

/* Fills layout->gpu_locations. It does nothing without layout->gpu, which must keep its times. */
void otf2_write_gpu_events(OTF2_Archive *archive, struct otf2_layout *layout);

/* Last, and after the events. */
void otf2_write_gpu_definitions(struct definitions *out);

/* The attribute of transfers. The call above defines it, if there is a GPU. */
enum { BYTES_ATTRIBUTE = 0 };
void otf2_define_bytes(struct definitions *out);

#endif
