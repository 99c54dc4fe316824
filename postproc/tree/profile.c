#include "postproc/tree/profile.h"

#include "postproc/probes/metrics.h"
#include "postproc/support/messages.h"
#include "postproc/support/parallel.h"
#include "postproc/support/progress.h"
#include "postproc/team/shares.h"
#include "postproc/team/team.h"
#include "postproc/tree/selection.h"

#include <unistd.h>

/* Enough to keep all workers busy to the end; each task of a thread lengthens its `costs`. */
enum { TASKS_PER_WORKER = 16 };

/* A thread worked if it could run for at least this part of its life. */
enum { LEAST_BUSY_PART = 10 };

/* Consecutive windows of one file. */
struct task {
    struct thread *thread;
    size_t first_window, end_window;
    struct extent *extents; /* for all of the file's windows */
    unsigned worker;
    struct tally tally;
    uint64_t weight;
    GArray *costs;
};

/* Each has stacks of its own, so that reading needs no lock. */
struct worker {
    struct trie stacks;
    struct event_reader *reader;
    GArray *totals, *task_costs; /* of struct cost, for each stack */
    GArray *touched;             /* the stacks that have a cost in this task */
    uint32_t *merged;            /* for each stack, its number in the profile */
} __attribute__((aligned(128))); /* no cache line is shared */

struct loader {
    struct profile *profile;
    enum profile_detail detail;
    GArray *tasks;
    struct worker *workers;
    struct extent *extents;
};

static void find_threads(struct profile *profile) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(struct thread));
    for (size_t i = 0; i < profile->run->processes->len; i++) {
        const struct process *process = profile->run->processes->pdata[i];
        for (size_t k = 0; k < process->tids->len; k++) {
            struct thread thread = {.process = process,
                                    .tid = g_array_index(process->tids, unsigned, k)};
            if (thread.tid == EBS_GPU_THREAD) continue;
            const struct thread *last =
                list->len ? &g_array_index(list, struct thread, list->len - 1) : NULL;
            if (last && last->process->def.rank == process->def.rank)
                thread.number = last->number + 1;
            thread.path = process_path(process, "raw", thread.tid);
            g_array_append_val(list, thread);
        }
    }
    size_t count = list->len;
    struct thread *threads = profile->threads = (struct thread *)g_array_free(list, FALSE);
    probe_threads(profile->run, threads, count);

    const struct thread *previous = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!threads[i].path) continue;
        struct thread *thread = &threads[profile->thread_count++];
        *thread = threads[i];
        if (previous) {
            bool same_rank = previous->process->def.rank == thread->process->def.rank;
            thread->node = previous->node + !same_rank;
            thread->place = same_rank ? previous->place + 1 : 0;
        }
        previous = thread;
    }
    profile->unreadable_files = count - profile->thread_count;
    if (!profile->thread_count) fail("no raw trace of run %s is readable", profile->run->id);
}

static void plan_tasks(struct loader *loader) {
    struct thread *threads = loader->profile->threads;
    size_t count = loader->profile->thread_count, windows = 0;
    for (size_t i = 0; i < count; i++)
        if (threads[i].owner == team_member()) windows += threads[i].file.windows;
    progress_begin("Reading traces", windows);
    size_t step = windows / worker_count() / TASKS_PER_WORKER + 1;
    struct extent *extents = loader->extents = g_new0(struct extent, windows);
    for (struct thread *thread = threads; thread < threads + count; thread++) {
        thread->events_in_window = g_new0(uint32_t, thread->file.windows);
        if (thread->owner != team_member()) {
            if (loader->detail != PROFILE_TOTALS)
                thread->costs = g_array_new(FALSE, FALSE, sizeof(struct stack_cost));
            continue;
        }
        for (size_t first = 0; first < thread->file.windows; first += step) {
            struct task task = {.thread = thread,
                                .first_window = first,
                                .end_window = MIN(first + step, thread->file.windows),
                                .extents = extents};
            g_array_append_val(loader->tasks, task);
        }
        extents += thread->file.windows;
    }
}

static void count_events(struct worker *worker, const struct event_batch *batch) {
    g_array_set_size(worker->task_costs, worker->stacks.count);
    struct cost *costs = (struct cost *)worker->task_costs->data;
    for (size_t i = 0; i < batch->count; i++) {
        const struct event *event = &batch->events[i];
        if (!event->weight) continue;
        if (!costs[event->stack].count) g_array_append_val(worker->touched, event->stack);
        cost_add(&costs[event->stack], (struct cost){event->weight, 1});
    }
}

static void close_task(struct worker *worker, struct task *task, enum profile_detail detail) {
    g_array_set_size(worker->totals, worker->stacks.count);
    if (detail == PROFILE_BY_THREAD)
        task->costs =
            g_array_sized_new(FALSE, FALSE, sizeof(struct stack_cost), worker->touched->len);
    for (size_t i = 0; i < worker->touched->len; i++) {
        uint32_t stack = g_array_index(worker->touched, uint32_t, i);
        struct cost *cost = &g_array_index(worker->task_costs, struct cost, stack);
        task->weight += cost->weight;
        cost_add(&g_array_index(worker->totals, struct cost, stack), *cost);
        if (task->costs) g_array_append_vals(task->costs, &(struct stack_cost){stack, *cost}, 1);
        *cost = (struct cost){0};
    }
    g_array_set_size(worker->touched, 0);
}

static void run_task(size_t index, unsigned worker_number, void *data) {
    struct loader *loader = data;
    struct task *task = &g_array_index(loader->tasks, struct task, index);
    struct worker *worker = &loader->workers[worker_number];
    struct thread *thread = task->thread;
    struct event_source source = event_source_of(loader->profile->run, thread->process);
    task->worker = worker_number;
    int fd = raw_file_open(&thread->file);
    for (size_t i = task->first_window; fd >= 0 && i < task->end_window; i++) {
        struct event_batch batch =
            events_read(worker->reader, &source, &thread->file, fd, i, SIZE_MAX);
        tally_add(&task->tally, &batch.tally);
        task->extents[i] = batch.extent;
        thread->events_in_window[i] = batch.count;
        select_times(loader->profile, thread, &batch);
        count_events(worker, &batch);
        progress_add(1);
    }
    if (fd >= 0) close(fd);
    close_task(worker, task, loader->detail);
}

static void worker_init(struct worker *worker) {
    trie_init(&worker->stacks);
    worker->reader = event_reader_new(&worker->stacks);
    worker->totals = g_array_new(FALSE, TRUE, sizeof(struct cost));
    worker->task_costs = g_array_new(FALSE, TRUE, sizeof(struct cost));
    worker->touched = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    worker->merged = NULL;
}

/* Moves a worker's stacks and totals to the first worker, and frees all of it but `merged`. */
static void merge_worker(struct worker *first, struct worker *worker) {
    event_reader_free(worker->reader);
    g_array_unref(worker->task_costs);
    g_array_unref(worker->touched);
    if (worker == first) return;
    worker->merged = trie_add_all(&first->stacks, worker->stacks.nodes, worker->stacks.count);
    g_array_set_size(first->totals, first->stacks.count);
    for (size_t i = 0; i < worker->totals->len; i++)
        cost_add(&g_array_index(first->totals, struct cost, worker->merged[i]),
                 g_array_index(worker->totals, struct cost, i));
    g_array_unref(worker->totals);
    trie_clear(&worker->stacks);
}

/* Puts a worker in front that has read nothing, but has the stacks of the whole team. */
static void unite_stacks(struct worker *workers, size_t count) {
    worker_init(&workers[0]);
    for (size_t i = 1; i < count; i++)
        g_free(trie_add_all(&workers[0].stacks, workers[i].stacks.nodes, workers[i].stacks.count));
    team_unite(&workers[0].stacks);
}

static void merge_costs(struct thread *thread, GArray *costs, const uint32_t *merged) {
    for (size_t i = 0; merged && i < costs->len; i++) {
        struct stack_cost *entry = &g_array_index(costs, struct stack_cost, i);
        entry->stack = merged[entry->stack];
    }
    if (thread->costs) {
        g_array_append_vals(thread->costs, costs->data, costs->len);
        g_array_unref(costs);
    } else {
        thread->costs = costs;
    }
}

static void merge_tasks(struct loader *loader) {
    const struct process *told = NULL;
    for (size_t i = 0; i < loader->tasks->len; i++) {
        const struct task *task = &g_array_index(loader->tasks, struct task, i);
        struct thread *thread = task->thread;
        tally_add(&thread->tally, &task->tally);
        thread->weight += task->weight;
        loader->profile->weight += task->weight;
        if (task->costs) merge_costs(thread, task->costs, loader->workers[task->worker].merged);
        if (task->end_window < thread->file.windows) continue;

        struct extent whole = raw_file_assess(&thread->file, task->extents);
        thread->damaged_bytes = whole.damaged_bytes;
        if (thread->tally.ended || whole.cut || thread->process == told) continue;
        say("%s: cut short: %s was killed or is still running, or the file's end is lost",
            thread->path, base_name(def_value(&thread->process->def, "executable", "its process")));
        told = thread->process;
    }
}

/* A process starts a stage if those before it that worked, as a script's shell does not, have
 * ended. */
static void number_stages(struct profile *profile) {
    uint64_t busy_until_us = 0;
    unsigned stage = 0;
    for (size_t i = 0; i < profile->thread_count; i++) {
        struct thread *thread = &profile->threads[i];
        const struct tally *tally = &thread->tally;
        if (i && thread[-1].node != thread->node) busy_until_us = 0;
        if (i && thread[-1].process != thread->process)
            stage += process_epoch_us(thread->process, tally->first_us) >= busy_until_us;
        thread->stage = stage;
        if (tally->last_us && (tally->cpu_ns + tally->preempted_ns) / 1000 >=
                                  (tally->last_us - tally->first_us) / LEAST_BUSY_PART)
            busy_until_us = MAX(busy_until_us, process_epoch_us(thread->process, tally->last_us));
    }
}

struct profile *profile_read(const struct run *run, enum profile_detail detail) {
    return profile_read_part(run, detail, NULL);
}

struct profile *profile_read_part(const struct run *run, enum profile_detail detail,
                                  const struct selection *selection) {
    struct profile *profile = profile_read_share(run, detail, selection);
    collect_threads(profile);
    return profile;
}

struct profile *profile_read_share(const struct run *run, enum profile_detail detail,
                                   const struct selection *selection) {
    struct profile *profile = g_new0(struct profile, 1);
    profile->run = run;
    profile->selection = selection;
    find_threads(profile);
    select_threads(profile);
    share_threads(profile);

    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(struct task));
    struct loader loader = {.profile = profile, .detail = detail, .tasks = tasks};
    plan_tasks(&loader);
    size_t in_front = team_size() > 1, count = in_front + MAX(1, MIN(worker_count(), tasks->len));
    struct worker workers[count];
    loader.workers = workers + in_front;
    for (size_t i = in_front; i < count; i++) worker_init(&workers[i]);
    messages_are_own(true);
    parallel_for(tasks->len, run_task, &loader);
    progress_end();
    if (in_front) unite_stacks(workers, count);

    for (size_t i = 0; i < count; i++) merge_worker(&workers[0], &workers[i]);
    merge_tasks(&loader);
    messages_are_own(false);
    for (size_t i = 0; i < count; i++) g_free(workers[i].merged);
    g_free(loader.extents);
    profile->stacks = workers[0].stacks;
    g_array_set_size(workers[0].totals, profile->stacks.count);
    profile->costs = (struct cost *)g_array_free(workers[0].totals, FALSE);
    team_sum(profile->costs, profile->stacks.count * sizeof *profile->costs);
    team_sum(&profile->weight, sizeof profile->weight);

    names_resolve(&profile->names, &profile->stacks, &run->modules);
    select_stacks(profile);
    sum_threads(profile);
    number_stages(profile);
    return profile;
}

void profile_free(struct profile *profile) {
    for (size_t i = 0; i < profile->thread_count; i++) {
        struct thread *thread = &profile->threads[i];
        g_free(thread->path);
        g_free(thread->events_in_window);
        if (thread->costs) g_array_unref(thread->costs);
    }
    g_free(profile->threads);
    trie_clear(&profile->stacks);
    g_free(profile->costs);
    g_free(profile->hidden_stacks);
    g_free(profile->activities);
    names_clear(&profile->names);
    g_free(profile);
}
