/* A library to load. -DNAME names its function; every build has the same layout. */
#include "tests/hazards/work.h"

#ifndef NAME
#define NAME plugin_a
#endif

static __thread volatile char thread_data[4096];

WORK_FUNCTION(NAME)

void plugin_run(double ms) {
    thread_data[0]++;
    NAME(ms);
    NO_TAIL_CALL();
}
