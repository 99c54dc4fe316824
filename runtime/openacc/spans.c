#include "runtime/openacc/spans.h"

#include <errno.h>
#include <link.h>

#include "runtime/process/modules.h"
#include "runtime/process/process.h"
#include "runtime/process/threads.h"
#include "runtime/trace/process_files.h"

enum { NAME_SLOTS = 1 << 16, NAME_PROBES = 64, MAX_NAME = 1024 };

static THREAD_LOCAL uint64_t start_ns[EBS_ACC_KINDS];
static THREAD_LOCAL uint64_t moved_bytes; /* since the outermost construct began */

static void define(uint64_t number, const char *name) {
    TEXT_BUFFER(cut, MAX_NAME);
    TEXT_BUFFER(line, 2 * MAX_NAME + 64);
    text_add(&cut, "%s", name);
    text_add(&line, "openacc-name %lu ", number);
    text_end_line(&line, cut.bytes);
    process_files_append("def", &line);
}

/* The digest covers the pid, so a forked child defines its names again. */
static uint64_t name_number(const char *name) {
    static _Atomic uint64_t digests[NAME_SLOTS];
    if (!name || !*name) return 0;
    uint64_t digest = mix_bits(hash_text(process.pid, name)) | 1;
    for (uint64_t i = 0; i < NAME_PROBES; i++) {
        uint64_t slot = (digest / 2 + i) % NAME_SLOTS, found = digests[slot];
        if (!found && atomic_compare_exchange_strong(&digests[slot], &found, digest))
            define(slot + 1, name);
        if (!found || found == digest) return slot + 1;
    }
    return 0;
}

struct search {
    uintptr_t data, code;
};

static int find_owner(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    struct search *search = argument;
    uintptr_t code = 0;
    bool holds_it = false;
    for (unsigned i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD) continue;
        if (segment->p_flags & PF_X) code = start;
        holds_it |= search->data - start < segment->p_memsz;
    }
    if (holds_it) search->code = code;
    return holds_it;
}

/* The map file knows only code, so a static variable is placed by some code of its module. */
static uintptr_t code_beside(const void *data) {
    struct search search = {(uintptr_t)data, 0};
    if (data) dl_iterate_phdr(find_owner, &search);
    return search.code;
}

static void write_span(struct thread *thread, const struct span *span, uint64_t end_ns) {
    uint64_t fields[EBS_ACC_FIELDS] = {
        [EBS_ACC_KIND] = span->kind,
        [EBS_ACC_FLAGS] = span->flags,
        [EBS_ACC_END_NS] = end_ns % NS_PER_US,
        [EBS_ACC_DURATION_NS] = start_ns[span->kind] ? end_ns - start_ns[span->kind] : 0,
        [EBS_ACC_BYTES] = ebs_acc_is_construct(span->kind) ? moved_bytes : span->bytes,
        [EBS_ACC_HOST] = (uintptr_t)span->host,
        [EBS_ACC_OWNER] = code_beside(span->host),
        [EBS_ACC_NAME] = name_number(span->name),
        [EBS_ACC_FILE] = name_number(span->file),
        [EBS_ACC_FUNCTION] = name_number(span->function),
        [EBS_ACC_LINE] = span->line,
    };
    struct record record = {EBS_RECORD_OPENACC, end_ns / NS_PER_US, fields, EBS_ACC_FIELDS};
    while (record.count && !fields[record.count - 1]) record.count--;
    if (!thread_try_lock(thread)) return;
    struct module module;
    if (fields[EBS_ACC_OWNER]) modules_find(fields[EBS_ACC_OWNER], &module);
    struct stack stack = thread_whole_stack(thread, current_frame());
    thread_add_record(thread, &record, &stack);
    thread_unlock(thread);
}

static void join_trace(void) {
    static THREAD_LOCAL long joined_pid;
    static _Atomic long announced_pid;
    if (joined_pid == process.pid && joined_pid) return;
    process_start_for_probes();
    joined_pid = process.pid;
    if (!process_is_sampled()) return;
    if (!current_thread) threads_adopt();
    if (atomic_exchange(&announced_pid, process.pid) == process.pid) return;
    TEXT_BUFFER(line, 16);
    text_add(&line, "openacc 1\n");
    process_files_append("def", &line);
}

void span_begin(enum ebs_acc_kind kind) {
    int saved_errno = errno;
    join_trace();
    if (ebs_acc_is_construct(kind)) moved_bytes = 0;
    start_ns[kind] = monotonic_ns();
    errno = saved_errno;
}

void span_end(const struct span *span) {
    int saved_errno = errno;
    if (ebs_acc_is_transfer(span->kind)) moved_bytes += span->bytes;
    if (current_thread) write_span(current_thread, span, monotonic_ns());
    start_ns[span->kind] = 0;
    errno = saved_errno;
}

bool span_is_open(enum ebs_acc_kind kind) { return start_ns[kind]; }
