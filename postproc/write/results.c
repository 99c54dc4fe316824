#include "postproc/write/results.h"

#include "postproc/support/messages.h"
#include "postproc/team/team.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { SIGNATURE_REACH = 512, DISCARD_TRIES = 10 };

static GMutex committing;

/* The paths of the files of one kind under `top`. */
static GPtrArray *list_files(const char *top, const struct result_kind *kind) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_build_filename(top, kind->folder, NULL);
    g_autofree char *whole = g_strconcat("^(?:", kind->pattern, ")\\z", NULL);
    g_autoptr(GRegex) pattern = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_regex_match(pattern, name, 0, NULL))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    return paths;
}

static bool is_ours(const char *path, const struct result_kind *kind) {
    char start[SIGNATURE_REACH];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return false;
    ssize_t size = pread(fd, start, sizeof start, 0);
    close(fd);
    return size > 0 && memmem(start, size, kind->signature, strlen(kind->signature));
}

/* The earlier results, in the order of their kinds. */
static GPtrArray *list_earlier(const struct results *results) {
    GPtrArray *earlier = g_ptr_array_new_with_free_func(g_free);
    for (const struct result_kind *kind = results->kinds; kind->folder; kind++) {
        g_autoptr(GPtrArray) paths = list_files(results->directory, kind);
        for (size_t i = 0; i < paths->len; i++) {
            if (is_ours(paths->pdata[i], kind))
                g_ptr_array_add(earlier, g_strdup(paths->pdata[i]));
            else if (kind->written)
                fail("%s was not written by %s, and is in the way; move it, or choose another "
                     "directory with -o",
                     (char *)paths->pdata[i], g_get_prgname());
        }
    }
    return earlier;
}

static void empty_staging(const struct results *results) {
    for (const struct result_kind *kind = results->kinds; kind->folder; kind++) {
        g_autoptr(GPtrArray) paths = list_files(results->staging, kind);
        for (size_t i = 0; i < paths->len; i++) unlink(paths->pdata[i]);
        g_autofree char *folder = g_build_filename(results->staging, kind->folder, NULL);
        if (*kind->folder) rmdir(folder);
    }
}

/* Workers may still be adding files. */
static void discard(void *data) {
    const struct results *results = data;
    for (int i = 0; i < DISCARD_TRIES && rmdir(results->staging) != 0; i++) empty_staging(results);
}

static void *await_interruption(void *signals) {
    int number;
    sigwait(signals, &number);
    g_mutex_lock(&committing);
    fail("stopped by a signal: %s", g_strsignal(number));
}

void catch_interruptions(void) {
    static const int NUMBERS[] = {SIGHUP, SIGINT, SIGTERM};
    static sigset_t signals;
    for (size_t i = 0; i < G_N_ELEMENTS(NUMBERS); i++) {
        struct sigaction action; /* under nohup, a hang-up is to be ignored */
        if (sigaction(NUMBERS[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, NUMBERS[i]);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    GThread *thread = g_thread_try_new("signals", await_interruption, &signals, NULL);
    if (thread)
        g_thread_unref(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

static void make_directory(const char *top, const char *folder) {
    g_autofree char *path = g_build_filename(top, folder, NULL);
    if (g_mkdir_with_parents(path, 0777) != 0)
        fail("cannot make %s: %s; choose another directory with -o", path, g_strerror(errno));
}

static void claim_staging(struct results *results) {
    g_ptr_array_unref(list_earlier(results)); /* refuses before any time is spent */
    make_directory(results->staging, "");
    results->lock = open(results->staging, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (results->lock < 0) fail("cannot open %s: %s", results->staging, g_strerror(errno));
    /* Other errors come from network file systems that have no such locks. */
    if (flock(results->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        fail("another %s is writing to %s", g_get_prgname(), results->directory);
    empty_staging(results);
}

void results_begin(struct results *results, const char *directory,
                   const struct result_kind *kinds) {
    g_autofree char *name = g_strconcat(g_get_prgname(), ".partial", NULL);
    *results = (struct results){directory, g_build_filename(directory, name, NULL), kinds, -1};
    if (team_leads()) claim_staging(results);
    team_wait();
    on_failure(discard, results);
    catch_interruptions();
    if (access(results->staging, W_OK) != 0)
        fail("task %u cannot write to %s: %s; choose a directory that all tasks share with -o",
             team_member(), results->staging, g_strerror(errno));
}

static void move_files(const struct results *results, const struct result_kind *kind) {
    g_autoptr(GPtrArray) paths = list_files(results->staging, kind);
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *target =
            g_build_filename(results->directory, path + strlen(results->staging), NULL);
        if (rename(path, target) != 0) fail("cannot write %s: %s", target, g_strerror(errno));
    }
}

void results_commit(struct results *results) {
    team_dissolve();
    g_mutex_lock(&committing);
    const struct result_kind *kind = results->kinds;
    for (; kind->folder; kind++)
        if (kind->written) make_directory(results->directory, kind->folder);
    g_autoptr(GPtrArray) earlier = list_earlier(results);
    for (size_t i = 0; i < earlier->len; i++)
        if (unlink(earlier->pdata[i]) != 0)
            fail("cannot replace %s: %s", (char *)earlier->pdata[i], g_strerror(errno));
    while (kind > results->kinds) move_files(results, --kind);
    for (; kind->folder; kind++) {
        g_autofree char *folder = g_build_filename(results->directory, kind->folder, NULL);
        if (!kind->written && *kind->folder) rmdir(folder);
    }
    discard(results);
    on_failure(NULL, NULL);
    close(results->lock);
    g_free(results->staging);
    g_mutex_unlock(&committing);
}

/* As the leader sees it, so that all decide alike. */
static double room_for(const struct results *results) {
    uint64_t room = 0;
    struct statvfs disk;
    team_wait(); /* for what the others are still writing */
    if (team_leads())
        room = statvfs(results->staging, &disk) == 0 && disk.f_blocks
                   ? (uint64_t)disk.f_bavail * disk.f_frsize
                   : UINT64_MAX;
    team_sum(&room, sizeof room);
    return (double)room;
}

bool results_fit(const struct results *results, double bytes) { return bytes <= room_for(results); }

void results_need_room(const struct results *results, double bytes, const char *what,
                       const char *smaller) {
    double room = room_for(results);
    if (bytes > room)
        fail("%s would take %s, but %s has room for %s; use %s, or choose another "
             "directory with -o",
             what, g_format_size((uint64_t)MIN(bytes, 1e19)), results->directory,
             g_format_size((uint64_t)MAX(room, 0)), smaller);
}

static _Noreturn void fail_to_write(const struct result_file *file) {
    fail("cannot write %s: %s", file->path, g_strerror(errno));
}

static void open_staged(struct result_file *file, const struct results *results, const char *name,
                        int flags) {
    g_autofree char *folder = g_path_get_dirname(name);
    if (strcmp(folder, ".") != 0) make_directory(results->staging, folder);
    file->text = g_string_new(NULL);
    file->path = g_build_filename(results->staging, name, NULL);
    file->fd = open(file->path, O_WRONLY | O_CLOEXEC | flags, 0666);
    if (file->fd < 0) fail_to_write(file);
}

void result_open(struct result_file *file, const struct results *results, const char *name) {
    open_staged(file, results, name, O_CREAT | O_EXCL);
}

void result_extend(struct result_file *file, const struct results *results, const char *name) {
    open_staged(file, results, name, O_APPEND);
}

void result_flush(struct result_file *file) {
    for (size_t done = 0; done < file->text->len;) {
        ssize_t count = write(file->fd, file->text->str + done, file->text->len - done);
        if (count < 0) fail_to_write(file);
        done += count;
    }
    g_string_truncate(file->text, 0);
}

void result_close(struct result_file *file) {
    result_flush(file);
    if (close(file->fd) != 0) fail_to_write(file);
    g_string_free(file->text, TRUE);
    g_free(file->path);
}
