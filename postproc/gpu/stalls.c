#include "postproc/gpu/stalls.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define PREFIX "smsp__pcsamp_warps_issue_stalled_"

static const struct {
    const char *name, *meaning;
} MEANINGS[] = {
    {"barrier", "waiting for the rest of its block at a barrier"},
    {"branch_resolving", "waiting for a branch's target"},
    {"dispatch_stall", "held back by a conflict in the dispatcher"},
    {"drain", "finished, and waiting for its stores to complete"},
    {"gmma", "waiting for a matrix operation of its warp group"},
    {"imc_miss", "waiting for a constant that missed the cache"},
    {"lg_throttle", "behind too many global or local memory accesses"},
    {"long_scoreboard", "waiting on memory: a global, local or texture load"},
    {"math_pipe_throttle", "waiting for an arithmetic unit that is busy"},
    {"membar", "waiting at a memory fence"},
    {"mio_throttle", "behind too many shared memory or special math operations"},
    {"misc", "stalled for some other hardware reason"},
    {"no_instructions", "waiting for its next instruction to be fetched"},
    {"not_selected", "ready, but another warp was chosen"},
    {"selected", "running: it issued an instruction"},
    {"short_scoreboard", "waiting on shared memory or a special math function"},
    {"sleeping", "asleep, or yielding"},
    {"tex_throttle", "behind too many texture accesses"},
    {"wait", "waiting for the result of an arithmetic instruction"},
    {"warpgroup_arrive", "waiting for the other warps of its warp group"},
};

const char *stall_name(const char *recorded) {
    bool is_reason =
        g_str_has_prefix(recorded, PREFIX) && !g_str_has_suffix(recorded, "_not_issued");
    return is_reason ? recorded + strlen(PREFIX) : NULL;
}

const char *stall_meaning(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(MEANINGS); i++)
        if (strcmp(name, MEANINGS[i].name) == 0) return MEANINGS[i].meaning;
    return "stalled as Nsight Compute's profiling guide describes";
}
