#include "runtime/process/perf_map.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "runtime/system/files.h"
#include "runtime/system/system.h"
#include "runtime/trace/process_files.h"

/* With their keys, that leaves the map file within what readers take. */
enum { MAX_COPIED = 32 << 20, CHUNK = 16 << 10, MAX_LINE = 1024, MAX_ANCESTORS = 8 };

struct perf_map {
    long pid;
    uint64_t copied, not_before_s;
};

/* A child goes on running code that its ancestors generated. The nearest comes first. */
static struct perf_map ancestors[MAX_ANCESTORS], own;
static bool has_copied_ancestors;
static atomic_flag copying;

void perf_map_start(void) {
    for (size_t i = MAX_ANCESTORS - 1; i > 0; i--) ancestors[i] = ancestors[i - 1];
    ancestors[0] = (struct perf_map){own.pid, 0, own.not_before_s};
    has_copied_ancestors = false;
    own = (struct perf_map){SYS(getpid), 0, clock_ns(CLOCK_REALTIME_COARSE) / NS_PER_S};
    atomic_flag_clear(&copying);
}

/* Returns how many bytes of whole lines it took. */
static size_t copy_lines(char *chunk, size_t size) {
    static char bytes[2 * CHUNK];
    struct text lines = text_in(bytes, sizeof bytes);
    size_t start = 0;
    for (size_t end = 0; end < size && lines.length + 3 * MAX_LINE < lines.capacity; end++) {
        if (chunk[end] != '\n') continue;
        chunk[min_u64(end, start + MAX_LINE)] = 0;
        text_add(&lines, "symbol ");
        text_end_line(&lines, chunk + start);
        start = end + 1;
    }
    if (!start) return size == CHUNK ? size : 0;
    return process_files_append("map", &lines) ? start : 0;
}

static void copy(struct perf_map *map) {
    static char chunk[CHUNK];
    TEXT_BUFFER(path, 64);
    text_add(&path, "/tmp/perf-%lu.map", map->pid);
    long descriptor = file_open(path.bytes, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0) return;
    /* Anyone can leave a file there, and an earlier process may have had this pid. */
    struct stat file = {0};
    bool is_ours = SYS(fstat, descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
                   file.st_uid == SYS(geteuid) && (uint64_t)file.st_mtime >= map->not_before_s;
    for (size_t taken = is_ours; taken && map->copied < min_u64(file.st_size, MAX_COPIED);) {
        long size = SYS(pread64, descriptor, chunk, sizeof chunk, map->copied);
        map->copied += taken = size > 0 ? copy_lines(chunk, size) : 0;
    }
    SYS(close, descriptor);
}

void perf_map_copy(void) {
    if (!own.pid || atomic_flag_test_and_set(&copying)) return;
    for (size_t i = MAX_ANCESTORS; !has_copied_ancestors && i-- > 0;) {
        struct perf_map from_its_start = ancestors[i];
        if (from_its_start.pid) copy(&from_its_start);
    }
    has_copied_ancestors = true;
    copy(&own);
    atomic_flag_clear(&copying);
}
