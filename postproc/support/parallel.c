#include "postproc/support/parallel.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>

static unsigned workers;

unsigned worker_count(void) {
    if (!workers) {
        cpu_set_t allowed; /* a batch job has only some of its node's cores */
        gboolean known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
        workers = known ? (unsigned)CPU_COUNT(&allowed) : g_get_num_processors();
    }
    return workers;
}

void set_worker_count(unsigned count) { workers = count; }

struct loop {
    size_t count;
    void (*run)(size_t task, unsigned worker, void *data);
    void *data;
    atomic_size_t next_task;
    atomic_uint next_worker;
};

static void *work(void *data) {
    struct loop *loop = data;
    unsigned worker = loop->next_worker++;
    for (size_t task; (task = loop->next_task++) < loop->count;)
        loop->run(task, worker, loop->data);
    return NULL;
}

void parallel_for(size_t count, void (*run)(size_t task, unsigned worker, void *data), void *data) {
    struct loop loop = {.count = count, .run = run, .data = data};
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (size_t i = 1; i < MIN(count, worker_count()); i++) {
        GThread *thread = g_thread_try_new("worker", work, &loop, NULL);
        if (!thread) break; /* login nodes limit threads; those that we have do it all */
        g_ptr_array_add(threads, thread);
    }
    work(&loop);
    for (size_t i = 0; i < threads->len; i++) g_thread_join(threads->pdata[i]);
}
