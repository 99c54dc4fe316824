/* The dynamic sections of loaded modules. Signal-safe. */
#ifndef EBS_DYNAMIC_H
#define EBS_DYNAMIC_H

#include <link.h>
#include <stdbool.h>

/* The value of an entry, or the table that it points to; 0 if there is none. */
uintptr_t dynamic_value(const struct link_map *module, long tag);
const void *dynamic_table(const struct link_map *module, long tag);

/* Like dlsym(RTLD_NEXT), which a wrapper cannot call: before glibc 2.34 that allocates, and the
 * allocator may be the wrapper's caller. It takes no lock, so ask only for what libc has, or
 * from within dl_iterate_phdr(). */
void *next_definition(const char *name);

/* The rest are not signal-safe. The weak ones are absent from the static library. */
const struct link_map *module_at(const void *address);

/* Then the program's calls pass our wrappers by. */
bool libc_comes_first(void) __attribute__((weak, visibility("hidden")));

/* Whether its module holds Go's runtime. */
bool is_beside_go(const void *code) __attribute__((weak, visibility("hidden")));

#endif
