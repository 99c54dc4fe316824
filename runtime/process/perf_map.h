/* Names for generated code, from the /tmp/perf-PID.map that a JIT compiler writes. They are copied
 * into the map file, since that /tmp is on a compute node. Signal-safe. */
#ifndef EBS_PERF_MAP_H
#define EBS_PERF_MAP_H

/* Call at start, and in a forked child. */
void perf_map_start(void);

/* Copies what is new. Call it on meeting a new address in generated code. */
void perf_map_copy(void);

#endif
