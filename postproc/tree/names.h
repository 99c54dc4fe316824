/* The functions and source lines behind a profile's stacks. Each site is resolved once. */
#ifndef EBS_NAMES_H
#define EBS_NAMES_H

#include "postproc/read/modules.h"
#include "postproc/support/trie.h"

/* All copies of an inlined function in a module are one function. */
struct function {
    const char *name;
    const char *file; /* where it is declared, or NULL */
    uint32_t line, module;
    enum mark mark;
    bool named;     /* false if `name` is made from the module's */
    bool is_unread; /* its module's file could not be had */
};

/* One function at one site. */
struct frame {
    uint32_t function;
    uint32_t line;
    const char *file; /* of `line`; NULL without line data */
    uint64_t address; /* in the module's ELF file */
};

/* The frames at a site: the outermost, and then those inlined into it. */
struct frame_span {
    uint32_t first, count;
};

/* Functions and frames are numbered in the order of their sites, so the same every time. */
struct names {
    GArray *functions, *frames;
    struct frame_span *span_of_stack; /* for the innermost site of each stack */
    GStringChunk *strings;
    unsigned unreadable_modules;
};

/* Says which modules cannot be read. */
void names_resolve(struct names *names, const struct trie *stacks, const struct modules *modules);
void names_clear(struct names *names);

static inline const struct frame *names_frame(const struct names *names, size_t number) {
    return &g_array_index(names->frames, struct frame, number);
}

static inline const struct function *names_function(const struct names *names, size_t number) {
    return &g_array_index(names->functions, struct function, number);
}

#endif
