/* Arrays to hold with g_autofree. clang-tidy 14 ignores that attribute, so it would take each
 * g_new0() that it sees for a leak. */
#ifndef EBS_ARRAYS_H
#define EBS_ARRAYS_H

#include <stddef.h>

/* Zeroed, and not NULL even for no elements. */
void *new_array(size_t count, size_t size);

#define NEW_ARRAY(type, count) ((type *)new_array(count, sizeof(type)))

#endif
