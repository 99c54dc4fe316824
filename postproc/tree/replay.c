/* The second pass over a raw file. One that would outlast all the others is decoded on a core of
 * its own, a window ahead of the output. */
#include "postproc/probes/metrics.h"
#include "postproc/support/parallel.h"
#include "postproc/support/progress.h"
#include "postproc/tree/selection.h"

#include <unistd.h>

struct stage {
    struct event_reader *reader;
    struct event_batch batch;
};

struct replay {
    const struct profile *profile;
    const struct thread *thread;
    struct event_source source;
    int fd;
    GAsyncQueue *empty, *full; /* of struct stage */
};

static void read_window(struct replay *replay, size_t window) {
    const struct thread *thread = replay->thread;
    struct stage *stage = g_async_queue_pop(replay->empty);
    if (!stage->reader) stage->reader = event_reader_new_shared(&replay->profile->stacks);
    stage->batch.count = 0;
    if (thread->events_in_window[window]) {
        stage->batch = events_read(stage->reader, &replay->source, &thread->file, replay->fd,
                                   window, thread->events_in_window[window]);
        select_times(replay->profile, thread, &stage->batch);
        blank_hidden_stacks(replay->profile, &stage->batch);
    }
    g_async_queue_push(replay->full, stage);
}

static void *read_ahead(void *data) {
    struct replay *replay = data;
    for (size_t i = 0; i < replay->thread->file.windows; i++) read_window(replay, i);
    return NULL;
}

void profile_replay(const struct profile *profile, const struct thread *thread,
                    void (*take)(const struct event *events, size_t count, void *data),
                    void *data) {
    int fd = raw_file_open(&thread->file);
    if (fd < 0) return;
    g_autoptr(GAsyncQueue) empty = g_async_queue_new(), full = g_async_queue_new();
    struct replay replay = {profile, thread, event_source_of(profile->run, thread->process),
                            fd,      empty,  full};
    bool is_long =
        thread->file.windows > 1 && thread->file.size > profile->own_bytes / worker_count();
    GThread *helper = is_long && worker_count() > 1
                          ? g_thread_try_new("reader", read_ahead, &replay, NULL)
                          : NULL;
    struct stage stages[2] = {0};
    g_async_queue_push(empty, &stages[0]);
    if (helper) g_async_queue_push(empty, &stages[1]);
    for (size_t i = 0; i < thread->file.windows; i++) {
        if (!helper) read_window(&replay, i);
        struct stage *stage = g_async_queue_pop(full);
        if (stage->batch.count) take(stage->batch.events, stage->batch.count, data);
        g_async_queue_push(empty, stage);
        progress_add(1);
    }
    if (helper) g_thread_join(helper);
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++)
        if (stages[i].reader) event_reader_free(stages[i].reader);
    close(fd);
}
