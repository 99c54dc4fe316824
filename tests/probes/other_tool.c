/* The least that an OMPT tool can be. */
#include <stdio.h>

static int initialize(void) { return puts("initialized") > 0; }

static void finalize(void) {}

void *ompt_start_tool(void) {
    static void *tool[] = {initialize, finalize, NULL};
    return tool;
}
