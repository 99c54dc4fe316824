/* Older programs include TAU.h by this name. */
#include "../TAU.h"
