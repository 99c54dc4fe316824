/* What a run's threads asked of OpenACC: regions, transfers, launches and waits. */
#ifndef EBS_ACC_PROFILE_H
#define EBS_ACC_PROFILE_H

#include "postproc/gpu/trace.h"

/* Like spans from one stack. A text that is not known is NULL. */
struct acc_operation {
    enum ebs_acc_kind kind;
    unsigned flags;
    uint32_t stack;         /* in the profile's `sites`, without the OpenACC runtime's frames */
    uint32_t variable_site; /* there too; the root unless it is static */
    const char *name;       /* of the variable or the kernel */
    const char *function, *file;
    uint32_t line;
    const char *label; /* for timelines */
    bool is_selected;
    struct work work;
    struct work repeated; /* transfers of a range that the process had moved that way before */
};

struct acc_span {
    uint64_t start_ns, end_ns; /* on the raw files' clock */
    uint64_t bytes;
    uint32_t operation;
};

struct acc_thread {
    const struct thread *thread;
    GArray *spans; /* empty unless times are kept */
};

struct acc_profile {
    const struct profile *cpu;
    struct table operations;
    struct trie details; /* numbers what tells the operations of one stack apart */
    GArray *threads;     /* those that have spans */
    struct trie sites;
    struct names names;
    GStringChunk *strings;
};

/* Returns NULL if the run has no OpenACC records, or if activities are selected. `cpu` must outlive
 * it, and its selection applies. `keeps_times` takes 32 bytes for each span. Every member of a team
 * must call it. */
struct acc_profile *acc_profile_read(const struct profile *cpu, bool keeps_times);

/* Tells of the selection's patterns that match nothing. */
void acc_say_unmatched(const struct acc_profile *acc);

/* Accepts NULL. */
void acc_profile_free(struct acc_profile *acc);

static inline const struct acc_operation *acc_operation(const struct acc_profile *acc,
                                                        uint32_t number) {
    return table_row(&acc->operations, number, sizeof(struct acc_operation));
}

const char *acc_kind_name(enum ebs_acc_kind kind);

enum acc_edge { ACC_ENTER, ACC_LEAVE };
enum { ACC_MAX_NESTING = EBS_ACC_KINDS };

typedef void acc_visitor(enum acc_edge edge, const struct acc_span *span, uint64_t time_ns,
                         void *data);

/* Enters and leaves the selected spans, properly nested, at times that never go back. It sorts the
 * thread's spans. */
void acc_replay(const struct acc_profile *acc, const struct acc_thread *thread, acc_visitor *visit,
                void *data);

#endif
