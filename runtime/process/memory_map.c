#include "runtime/process/memory_map.h"

#include <fcntl.h>

#include "runtime/system/files.h"
#include "runtime/system/system.h"
#include "runtime/system/text.h"

struct scan {
    uintptr_t address;
    uint64_t inode; /* of the file that `file_starts` are from */
    bool is_code;
    struct mapping *mapping;
};

static uint64_t take_number(const char **at, unsigned base) {
    uint64_t number = 0;
    parse_number(at, base, &number);
    if (**at) ++*at;
    return number;
}

/* The kernel writes a newline as \012, and puts " (deleted)" after a name that is gone. */
static void restore_path(struct mapping *mapping, char *path) {
    mapping->path = path;
    mapping->deleted = false;
    for (const char *from = path, *rest; *from; path++) {
        if ((rest = after_prefix(from, " (deleted)")) && !*rest) {
            mapping->deleted = true;
            break;
        }
        rest = after_prefix(from, "\\012");
        *path = rest ? '\n' : *from;
        from = rest ? rest : from + 1;
    }
    *path = 0;
}

/* Reads "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". Returns whether to go on. */
static bool read_line(struct scan *scan) {
    struct mapping *mapping = scan->mapping;
    const char *at = mapping->line;
    mapping->range.start = take_number(&at, 16);
    mapping->range.end = take_number(&at, 16);
    bool readable = after_prefix(at, "r");
    bool executable = after_prefix(at, "r-x") || after_prefix(at, "rwx");
    while (*at && *at++ != ' ') continue;
    mapping->offset = take_number(&at, 16);
    take_number(&at, 16);
    take_number(&at, 16);
    uint64_t inode = take_number(&at, 10);
    while (*at == ' ') at++;

    bool is_file = inode || after_prefix(at, "[vdso]");
    bool reached = mapping->range.end > scan->address;
    if (is_file ? inode != scan->inode : reached)
        for (int i = 0; i < MAX_FILE_STARTS; i++) mapping->file_starts[i] = (struct byte_range){0};
    if (is_file) scan->inode = inode;
    if (is_file && readable && mapping->offset == 0) {
        for (int i = MAX_FILE_STARTS - 1; i > 0; i--)
            mapping->file_starts[i] = mapping->file_starts[i - 1];
        mapping->file_starts[0] = mapping->range;
    }
    if (!reached) return true;
    scan->is_code = executable && mapping->range.start <= scan->address;
    restore_path(mapping, mapping->line + (at - mapping->line));
    return false;
}

/* Leaves the mapping's range empty if the file has none at or above the address. */
static bool scan_for(const char *path, uintptr_t address, struct mapping *mapping) {
    mapping->range = (struct byte_range){0};
    long descriptor = file_open(path, O_RDONLY);
    if (descriptor < 0) return false;
    struct scan scan = {address, UINT64_MAX, false, mapping};
    char chunk[2048] = "";
    size_t length = 0;
    bool searching = true;
    for (long size; searching && (size = SYS(read, descriptor, chunk, sizeof chunk)) > 0;) {
        for (long i = 0; i < size && searching; i++) {
            if (chunk[i] == '\n') {
                mapping->line[length] = 0;
                length = 0;
                searching = read_line(&scan);
            } else if (length + 1 < sizeof mapping->line) {
                mapping->line[length++] = chunk[i];
            }
        }
    }
    SYS(close, descriptor);
    if (searching) mapping->range = (struct byte_range){0};
    return scan.is_code;
}

/* Wrong CFI gives pointers to data for return addresses, at every sample. So a mapping that was
 * not code is believed to stay so for this many times as long as it took to find that out. */
enum { PATIENCE = 100 };

static THREAD_LOCAL struct refusal {
    struct byte_range range;
    uint64_t until_ns;
} refusals[4];

bool memory_map_find_code(uintptr_t address, struct mapping *mapping) {
    uint64_t start_ns = monotonic_ns();
    struct refusal *oldest = refusals;
    for (struct refusal *refusal = refusals; refusal < refusals + COUNT_OF(refusals); refusal++) {
        if (start_ns < refusal->until_ns && address >= refusal->range.start &&
            address < refusal->range.end)
            return false;
        if (refusal->until_ns < oldest->until_ns) oldest = refusal;
    }
    /* The first is empty once the main thread has ended; the second is wrong under qemu-user. */
    if (scan_for("/proc/self/maps", address, mapping) ||
        (!mapping->range.end && scan_for("/proc/thread-self/maps", address, mapping)))
        return true;
    uint64_t cost_ns = min_u64(monotonic_ns() - start_ns, NS_PER_MS);
    *oldest = (struct refusal){mapping->range, start_ns + PATIENCE * cost_ns};
    return false;
}
