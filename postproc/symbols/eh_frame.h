/* The extents of functions, which unwind tables keep even in a stripped binary. */
#ifndef EBS_SYMBOLS_EH_FRAME_H
#define EBS_SYMBOLS_EH_FRAME_H

#include <libelf.h>

#include "postproc/symbols/ranges.h"

/* Sorted; the caller clears them. */
struct ranges eh_frame_functions(Elf *elf);

#endif
