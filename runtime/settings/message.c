#include "runtime/settings/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/system/files.h"
#include "runtime/system/system.h"

static const char *speaker;
static const struct launch *launch;
static struct stat standard_error;

void messages_start(const char *name, const struct launch *identity) {
    speaker = name;
    launch = identity;
    SYS(fstat, STDERR_FILENO, &standard_error);
}

static void print(const struct text *message) {
    struct stat now = {0};
    if (SYS(fstat, STDERR_FILENO, &now) < 0 || now.st_dev != standard_error.st_dev ||
        now.st_ino != standard_error.st_ino)
        return;
    struct iovec parts[] = {{message->bytes, message->length}, {"\n", 1}};
    file_write(STDERR_FILENO, parts, COUNT_OF(parts), FILE_POSITION);
}

static bool is_first_in_process(uint64_t key) {
    static _Atomic uint64_t said[32];
    for (size_t i = 0; i < COUNT_OF(said); i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&said[i], &found, key)) return true;
        if (found == key) return false;
    }
    return false;
}

/* A symbolic link is made atomically on every file system, and needs no descriptor or disk block.
 * Returns 1 for the claimant, 0 for the others, and an error if the directory is of no use. */
static long claim_in(const char *directory, uint64_t key) {
    TEXT_BUFFER(path, PATH_MAX);
    TEXT_BUFFER(rank, 24);
    text_add(&path, "%s/.ebs-said-%lx", directory, key);
    text_add(&rank, "%lu", launch->rank);
    long result = SYS(symlinkat, rank.bytes, AT_FDCWD, path.bytes);
    if (result != -EEXIST) return result < 0 ? result : 1;

    /* A claim by an earlier leader of this very rank is left from an earlier launch. */
    char claimant[24] = "";
    uint64_t claimant_rank = 0;
    SYS(readlinkat, AT_FDCWD, path.bytes, claimant, sizeof claimant - 1);
    return launch->has_rank && launch_is_leader(launch) &&
           parse_decimal(claimant, &claimant_rank) && claimant_rank == launch->rank;
}

static bool is_first_in_run(uint64_t key) {
    key = hash_text(hash_text(key, launch->run), launch->directory);
    /* Ranks share the trace directory. Without it, or without ranks, once a host will do. */
    long claim = launch->has_rank ? claim_in(launch->directory, key) : -ENOENT;
    if (claim < 0) claim = claim_in("/tmp", key);
    return claim != 0;
}

static void compose(bool once, const char *format, va_list arguments) {
    TEXT_BUFFER(message, MAX_MESSAGE);
    text_add(&message, "%s: ", speaker);
    text_add_list(&message, format, arguments);
    uint64_t key = hash_text(0, message.bytes) | 1;
    if (!once || (is_first_in_process(key) && is_first_in_run(key))) print(&message);
}

void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(false, format, arguments);
    va_end(arguments);
}

void say_once(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(true, format, arguments);
    va_end(arguments);
}
