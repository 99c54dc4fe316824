#include "postproc/support/arrays.h"

#include <glib.h>

void *new_array(size_t count, size_t size) { return g_malloc0_n(MAX(count, 1), size); }
