#include "postproc/team/shares.h"

#include "postproc/support/arrays.h"
#include "postproc/support/messages.h"
#include "postproc/support/parallel.h"
#include "postproc/support/progress.h"
#include "postproc/team/team.h"

static void add_to_digest(GChecksum *digest, const char *text) {
    g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* Threads, modules and timers are known to the others by their numbers. */
static void check_agreement(const struct run *run, const struct thread *threads, size_t count) {
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    add_to_digest(digest, run->id);
    for (size_t i = 0; i < count; i++) add_to_digest(digest, threads[i].path);
    const GPtrArray *tables[] = {run->modules.keys.strings, run->modules.generated_names.strings,
                                 run->modules.timers.strings};
    for (size_t k = 0; k < G_N_ELEMENTS(tables); k++)
        for (size_t i = 0; i < tables[k]->len; i++) add_to_digest(digest, tables[k]->pdata[i]);
    if (!team_agrees(g_checksum_get_string(digest)))
        fail("tasks 0 and %u see different traces: all need the same directories, on a shared "
             "file system, from a program that has ended. --no-mpi makes each work alone",
             team_member());
}

struct probes {
    const struct thread *threads;
    struct raw_file *files; /* without their paths; zero if of no use */
};

static void probe_file(size_t index, unsigned worker G_GNUC_UNUSED, void *data) {
    struct probes *probes = data;
    struct raw_file file;
    if (index % team_size() != team_member() || !raw_file_probe(&file, probes->threads[index].path))
        return;
    file.path = NULL;
    probes->files[index] = file;
}

void probe_threads(const struct run *run, struct thread *threads, size_t count) {
    if (team_size() > 1) check_agreement(run, threads, count);
    g_autofree struct raw_file *files = NEW_ARRAY(struct raw_file, count);
    messages_are_own(true);
    parallel_for(count, probe_file, &(struct probes){threads, files});
    messages_are_own(false);
    team_sum(files, count * sizeof *files);
    for (size_t i = 0; i < count; i++) {
        threads[i].file = files[i];
        threads[i].file.path = threads[i].path;
        if (!files[i].windows) g_clear_pointer(&threads[i].path, g_free);
    }
}

static int largest_first(const void *left, const void *right) {
    uint64_t a = (*(struct thread *const *)left)->file.size;
    uint64_t b = (*(struct thread *const *)right)->file.size;
    return (a < b) - (a > b);
}

static GPtrArray *by_size(const struct profile *profile) {
    GPtrArray *threads = g_ptr_array_new();
    for (size_t i = 0; i < profile->thread_count; i++)
        g_ptr_array_add(threads, &profile->threads[i]);
    g_ptr_array_sort(threads, largest_first);
    return threads;
}

void share_threads(struct profile *profile) {
    g_autoptr(GPtrArray) threads = by_size(profile);
    g_autofree uint64_t *loads = NEW_ARRAY(uint64_t, team_size());
    for (size_t i = 0; i < threads->len; i++) {
        struct thread *thread = threads->pdata[i];
        for (unsigned member = 0; member < team_size(); member++)
            if (loads[member] < loads[thread->owner]) thread->owner = member;
        loads[thread->owner] += thread->file.size + WINDOW_BYTES; /* opening costs too */
    }
    profile->own_bytes = loads[team_member()];
}

void sum_threads(struct profile *profile) {
    struct findings {
        struct tally tally;
        uint64_t weight, damaged_bytes;
    };
    g_autofree struct findings *all = NEW_ARRAY(struct findings, profile->thread_count);
    struct thread *threads = profile->threads;
    for (size_t i = 0; i < profile->thread_count; i++)
        if (threads[i].owner == team_member())
            all[i] =
                (struct findings){threads[i].tally, threads[i].weight, threads[i].damaged_bytes};
    team_sum(all, profile->thread_count * sizeof *all);
    for (size_t i = 0; i < profile->thread_count; i++) {
        threads[i].tally = all[i].tally;
        threads[i].weight = all[i].weight;
        threads[i].damaged_bytes = all[i].damaged_bytes;
    }
}

struct own_loop {
    const struct profile *profile;
    GPtrArray *threads;
    void (*run)(size_t index, unsigned worker, void *data);
    void *data;
};

static void run_own(size_t task, unsigned worker, void *data) {
    const struct own_loop *loop = data;
    const struct thread *thread = loop->threads->pdata[task];
    if (thread->owner == team_member())
        loop->run(thread - loop->profile->threads, worker, loop->data);
}

void for_own_threads(const struct profile *profile, const char *title,
                     void (*run)(size_t index, unsigned worker, void *data), void *data) {
    g_autoptr(GPtrArray) threads = by_size(profile);
    uint64_t windows = 0;
    for (size_t i = 0; i < profile->thread_count; i++)
        if (profile->threads[i].owner == team_member()) windows += profile->threads[i].file.windows;
    progress_begin(title, windows);
    messages_are_own(true);
    parallel_for(threads->len, run_own, &(struct own_loop){profile, threads, run, data});
    messages_are_own(false);
    progress_end();
}

void collect_threads(struct profile *profile) {
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t i = 0; i < profile->thread_count; i++) {
        struct thread *thread = &profile->threads[i];
        if (!thread->owner || !(team_leads() || thread->owner == team_member())) continue;
        g_array_set_size(counts, 0);
        g_array_append_vals(counts, thread->events_in_window, thread->file.windows);
        team_pass(counts, thread->owner, 0);
        memcpy(thread->events_in_window, counts->data, counts->len * sizeof(uint32_t));
        if (thread->costs) team_pass(thread->costs, thread->owner, 0);
        thread->owner = 0;
    }
    team_dissolve();
}
