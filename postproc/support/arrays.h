/* Arrays to hold with g_autofree. clang-tidy 14 ignores that attribute, so it would take each
 * g_new0() that it sees for a leak. */
#ifndef EBS_ARRAYS_H
#define EBS_ARRAYS_H

#include <stddef.h>

/* Zeroed, and not NULL even for no elements. */
void *new_array(size_t count, size_t size);

#define NEW_ARRAY(type, count) ((type *)new_array(count, sizeof(type)))

/* How many of `count` sorted items sort no later than `key`. */
static inline size_t count_sorted_up_to(const void *items, size_t count, size_t size,
                                        const void *key,
                                        int (*compare)(const void *, const void *)) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (compare((const char *)items + middle * size, key) <= 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

#endif
