/* The raw trace format: all that the runtime and the post-processors share.
 *
 * docs/trace-format.md explains it and the def and map files. Released traces must stay readable:
 * add record types and trailing fields, and never renumber or reinterpret one.
 */
#ifndef EBS_TRACE_FORMAT_H
#define EBS_TRACE_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define EBS_FILE_PREFIX "ebstrace."
#define EBS_CUBIN_PREFIX EBS_FILE_PREFIX "cubin."
#define EBS_RAW_MAGIC "EBSRAW\r\n"
#define EBS_DEF_MAGIC "ebs-def"
#define EBS_MAP_MAGIC "ebs-map"

enum {
    EBS_FORMAT_VERSION = 1,
    EBS_BLOCK_MAGIC = 0x4b4c42eb,
    EBS_BLOCK_ALIGNMENT = 8,
    EBS_MAX_BLOCK_LENGTH = 1 << 16,
    EBS_MAX_DEPTH = 1024, /* frames in a stack, its cut marker included */
    EBS_MAX_VARINT = 10,
    EBS_MAX_METRICS = 26, /* TIME, and those of TAU_METRICS */
};

/* Little-endian, like every fixed-width field. */
struct ebs_raw_header {
    char magic[8];
    uint32_t version;
    uint32_t size;         /* the first block starts here */
    uint64_t lost_records; /* could not be written; updated in place, so a full disk allows it */
};

struct ebs_block_header {
    uint32_t magic;
    uint32_t length;        /* of the records that follow; grows while the block is open */
    uint32_t checksum;      /* ebs_block_checksum(), or 0 while the block is open */
    uint32_t module_epoch;  /* selects the lines of the map file that name its addresses */
    uint64_t time_us;       /* CLOCK_MONOTONIC; the first record's time is relative to it */
    uint64_t sample_weight; /* nanoseconds for a clock source, events for a counter */
    uint64_t step_us;       /* the expected time between samples */
};

/* A record's first byte. The two stack tags hold the counts of frames to pop (bits 3 to 5) and to
 * push (bits 0 to 2). Any byte from 1 to 127 is an enum ebs_record_type. */
enum {
    EBS_TAG_STACK = 0x80,
    EBS_TAG_SAMPLE = 0xc0,
    EBS_TAG_KIND_MASK = 0xc0,
    EBS_TAG_POP_SHIFT = 3,
    EBS_TAG_COUNT_ESCAPE = 7, /* the whole count follows as a varint */
};

/* Each is followed by its time, the length of its fields in bytes, and the fields as varints. */
enum ebs_record_type {
    EBS_RECORD_THREAD_BEGIN = 1, /* kernel thread id, 1 if it has begun before */
    EBS_RECORD_THREAD_END = 2,   /* enum ebs_end_cause */
    EBS_RECORD_CLOCKS = 3,       /* enum ebs_clocks_field */
    EBS_RECORD_TICK = 4,         /* nominal CPU microseconds, 1 if in the kernel; current stack */
    EBS_RECORD_BLOCKED = 5,      /* microseconds off the CPU, ending now; current stack */
    EBS_RECORD_DROPPED = 6,      /* enum ebs_drop_cause, count */

    EBS_RECORD_TIMER_TOTALS = 16, /* ebs_totals_field; for each metric, ebs_amount_field */
    EBS_RECORD_TIMER_BEGIN = 17,  /* for these three, the current stack is a path of timers */
    EBS_RECORD_TIMER_END = 18,
    EBS_RECORD_USER_EVENT = 19, /* enum ebs_user_event_field */
    EBS_RECORD_COUNTERS = 20,   /* what each metric has gained since the last; current stack */

    EBS_RECORD_GPU_PATH = 32,    /* a new number for the current stack */
    EBS_RECORD_GPU_LAUNCH = 33,  /* correlation id, path */
    EBS_RECORD_GPU_KERNEL = 34,  /* enum ebs_gpu_field, name */
    EBS_RECORD_GPU_COPY = 35,    /* enum ebs_gpu_field, bytes, enum ebs_gpu_direction */
    EBS_RECORD_GPU_MEMSET = 36,  /* enum ebs_gpu_field, bytes */
    EBS_RECORD_GPU_SAMPLES = 37, /* enum ebs_gpu_samples_field, then reasons and counts */
    EBS_RECORD_GPU_LOSS = 38,    /* enum ebs_gpu_loss, count */

    EBS_RECORD_GPU_MEASURED = 80,     /* device, kernel's name, passes, nanoseconds that it took */
    EBS_RECORD_GPU_METRIC = 81,       /* device, kernel's name, metric, the bits of a double */
    EBS_RECORD_GPU_CACHE_METRIC = 82, /* the same; the launch's threads, whether it was replayed */

    EBS_RECORD_OPENACC = 88, /* enum ebs_acc_field; current stack */
};

enum ebs_end_cause {
    EBS_END_THREAD = 0,
    EBS_END_EXIT = 1,
    EBS_END_EXEC = 2,
    EBS_END_PAUSE = 3,
    EBS_END_RESTART = 4,
};

enum ebs_totals_field { EBS_CALLS, EBS_CHILD_CALLS, EBS_FIRST_AMOUNT };
enum ebs_amount_field { EBS_INCLUSIVE, EBS_EXCLUSIVE, EBS_NESTED, EBS_AMOUNT_FIELDS };

enum ebs_user_event_field {
    EBS_USER_EVENT_ID,
    EBS_USER_EVENT_COUNT,
    EBS_USER_EVENT_LEAST, /* from here on, the bits of doubles */
    EBS_USER_EVENT_MOST,
    EBS_USER_EVENT_SUM,
    EBS_USER_EVENT_SQUARES,
    EBS_USER_EVENT_FIELDS
};

/* Microseconds since the thread's previous CLOCKS or THREAD_BEGIN record. */
enum ebs_clocks_field {
    EBS_CLOCKS_CPU,       /* exact CPU time, less the unsampled time */
    EBS_CLOCKS_COVERED,   /* the nominal weight of the samples and ticks written in that span */
    EBS_CLOCKS_PREEMPTED, /* runnable, but off the CPU */
    EBS_CLOCKS_BLOCKED,   /* blocked outside any call that we wrap, so without a stack */
    EBS_CLOCKS_UNSAMPLED, /* no sample could be taken or written */
    EBS_CLOCKS_FIELDS
};

enum ebs_drop_cause {
    EBS_DROP_INSIDE_RUNTIME = 0, /* the thread was already recording; its time is still counted */
};

/* The thread number of the raw file that holds what a process's GPUs did. */
enum { EBS_GPU_THREAD = 999999 };

/* The first fields of an operation on a GPU, which started at the record's time. */
enum ebs_gpu_field {
    EBS_GPU_START_NS, /* to add to the record's microseconds */
    EBS_GPU_DURATION_NS,
    EBS_GPU_DEVICE,
    EBS_GPU_CONTEXT,
    EBS_GPU_STREAM,
    EBS_GPU_CORRELATION, /* that of its launch */
    EBS_GPU_GRAPH,       /* 0 outside a CUDA graph */
    EBS_GPU_FIELDS
};

/* The first fields of one instruction's samples. */
enum ebs_gpu_samples_field {
    EBS_GPU_SAMPLES_DEVICE,
    EBS_GPU_SAMPLES_FUNCTION,
    EBS_GPU_SAMPLES_OFFSET,
    EBS_GPU_SAMPLES_DOUBLINGS, /* of the period, since the process started */
    EBS_GPU_SAMPLES_REASONS,   /* the number of pairs that follow */
    EBS_GPU_SAMPLES_FIELDS
};

enum ebs_gpu_direction {
    EBS_GPU_DIRECTION_UNKNOWN = 0,
    EBS_GPU_HOST_TO_DEVICE = 1,
    EBS_GPU_DEVICE_TO_HOST = 2,
    EBS_GPU_WITHIN_DEVICE = 3,
    EBS_GPU_BETWEEN_DEVICES = 4,
    EBS_GPU_HOST_TO_HOST = 5,
};

enum ebs_gpu_loss {
    EBS_GPU_LOST_BUFFERS = 0,    /* times that the buffer filled, losing samples uncounted */
    EBS_GPU_LOST_SAMPLES = 1,    /* dropped by the hardware */
    EBS_GPU_LOST_PLACES = 2,     /* instructions whose last samples found no room */
    EBS_GPU_LOST_OPERATIONS = 3, /* dropped by CUPTI, or not finished at the end */
    EBS_GPU_DRIVER_SAMPLES = 4,  /* taken in the driver's and CUPTI's own code */
    EBS_GPU_LOSSES
};

/* A span that a thread spent in OpenACC, which ended at the record's time. */
enum ebs_acc_field {
    EBS_ACC_KIND,
    EBS_ACC_FLAGS,
    EBS_ACC_END_NS, /* to add to the record's microseconds */
    EBS_ACC_DURATION_NS,
    EBS_ACC_BYTES, /* for a construct, those of the transfers in it */
    EBS_ACC_HOST,  /* a transfer's address on the host */
    EBS_ACC_OWNER, /* if that is in a module, an address in the module's code */
    EBS_ACC_NAME,  /* these three are numbers of names, or 0 */
    EBS_ACC_FILE,
    EBS_ACC_FUNCTION,
    EBS_ACC_LINE,
    EBS_ACC_FIELDS
};

enum ebs_acc_kind {
    EBS_ACC_COMPUTE = 1,
    EBS_ACC_ENTER_DATA = 2,
    EBS_ACC_EXIT_DATA = 3,
    EBS_ACC_UPDATE = 4,
    EBS_ACC_UPLOAD = 5,
    EBS_ACC_DOWNLOAD = 6,
    EBS_ACC_LAUNCH = 7,
    EBS_ACC_WAIT = 8,
    EBS_ACC_ARGUMENTS = 9, /* the upload of a kernel's arguments */
    EBS_ACC_INIT = 10,
    EBS_ACC_KINDS
};

enum ebs_acc_flag {
    EBS_ACC_IMPLICIT = 1,
    EBS_ACC_MAYBE_IMPLICIT = 2, /* a compute region made the transfer, for a clause or unasked */
    EBS_ACC_ASYNC = 4,
    EBS_ACC_ON_HOST = 8,
};

static inline int ebs_acc_is_construct(enum ebs_acc_kind kind) { return kind <= EBS_ACC_UPDATE; }

static inline int ebs_acc_is_transfer(enum ebs_acc_kind kind) {
    return kind == EBS_ACC_UPLOAD || kind == EBS_ACC_DOWNLOAD;
}

/* Markers that stand as the outermost frame of a stack that does not reach the thread's root. */
enum {
    EBS_FRAME_CUT = 1,     /* the unwinder could go no further, or the stack is too deep */
    EBS_FRAME_LIMITED = 2, /* the user's settings asked for no more */
};

/* Addresses that no code can have. The timers that are open come before all other frames, each as
 * this plus its id. What an OpenMP thread waits for comes after them all. */
#define EBS_FIRST_TIMER_FRAME 0xeb5f000000000000U
#define EBS_FIRST_WAIT_FRAME 0xeb5e000000000000U

enum ebs_openmp_wait {
    EBS_OPENMP_WORKING = 0, /* has no frame */
    EBS_OPENMP_BARRIER = 1,
    EBS_OPENMP_TASKWAIT = 2,
    EBS_OPENMP_LOCK = 3,
    EBS_OPENMP_IDLE = 4, /* a worker between regions */
    EBS_OPENMP_WAITS
};

/* A pushed frame is one byte: the slot that holds its address. After EBS_SLOT_MISS comes the
 * address, relative to the previous miss, which then takes its slot. */
enum { EBS_SLOTS = 255, EBS_SLOT_MISS = 255 };

static inline unsigned ebs_slot_of(uint64_t address) {
    return (unsigned)((uint64_t)((uint32_t)address * 0x9e3779b1U) * EBS_SLOTS >> 32);
}

static inline uint64_t ebs_zigzag(uint64_t difference) {
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t ebs_unzigzag(uint64_t coded) { return coded >> 1 ^ (0 - (coded & 1)); }

/* The bytes from a block's header to the next block's. The padding is zero. */
static inline size_t ebs_block_span(uint32_t length) {
    return sizeof(struct ebs_block_header) +
           ((size_t)length + EBS_BLOCK_ALIGNMENT - 1) / EBS_BLOCK_ALIGNMENT * EBS_BLOCK_ALIGNMENT;
}

/* Covers the header and the padded records, all of which must be readable. Never 0. */
static inline uint32_t ebs_block_checksum(const struct ebs_block_header *block) {
    typedef uint64_t __attribute__((may_alias)) word;
    const word *at = (const word *)block + offsetof(struct ebs_block_header, time_us) / 8;
    const word *end = (const word *)block + ebs_block_span(block->length) / 8;
    uint64_t sum = (uint64_t)block->module_epoch << 32 | block->length;
    for (; at < end; at++) {
        sum = (sum ^ *at) * 0x9e3779b97f4a7c15U;
        sum ^= sum >> 32;
    }
    return (uint32_t)sum ? (uint32_t)sum : 1;
}

#endif
