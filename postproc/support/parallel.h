/* Spreads independent tasks over the cores. */
#ifndef EBS_PARALLEL_H
#define EBS_PARALLEL_H

#include <stddef.h>

/* By default, the number of cores that the process may use. */
unsigned worker_count(void);
void set_worker_count(unsigned count);

/* Calls `run` for each task below `count`, starting them in order, and returns when all are done.
 * `worker` is below worker_count(), and no two calls have the same one at a time. */
void parallel_for(size_t count, void (*run)(size_t task, unsigned worker, void *data), void *data);

#endif
