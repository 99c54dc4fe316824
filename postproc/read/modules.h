/* The modules of a whole run, and sites: places in them, whatever address each rank loaded at. */
#ifndef EBS_MODULES_H
#define EBS_MODULES_H

#include "postproc/support/text.h"
#include "postproc/symbols/symbols.h"
#include "runtime/trace/format.h"

/* A site is a module's number, above an address in its ELF file. */
enum { SITE_ADDRESS_BITS = 48, MAX_MODULES = 1 << (64 - SITE_ADDRESS_BITS) };

enum {
    MODULE_MARKS = 0,   /* its sites are the values of enum mark */
    MODULE_UNKNOWN = 1, /* addresses that the map file does not cover */
};

/* Frames that stand for something other than code. */
enum mark {
    MARK_NONE = 0,
    MARK_CUT = EBS_FRAME_CUT,
    MARK_LIMITED = EBS_FRAME_LIMITED,
    MARK_BLOCKED,
    MARK_UNSAMPLED,
    MARK_KERNEL,
    MARK_GPU,            /* of frames that are added by name, and have no site */
    MARK_OPENMP_BARRIER, /* these four are in the order of enum ebs_openmp_wait */
    MARK_OPENMP_TASKWAIT,
    MARK_OPENMP_LOCK,
    MARK_OPENMP_IDLE,
    MARK_TIMER, /* each has a site of its own: FIRST_TIMER_SITE plus its number in modules.timers */
};

enum { FIRST_TIMER_SITE = 256 };

#define TIMER_PREFIX "[timer] "

static inline const char *bare_timer_name(const char *name) {
    return name + sizeof TIMER_PREFIX - 1;
}

static inline bool mark_is_openmp(enum mark mark) {
    return mark >= MARK_OPENMP_BARRIER && mark <= MARK_OPENMP_IDLE;
}

static inline uint64_t site_address(uint64_t site) {
    return site & (((uint64_t)1 << SITE_ADDRESS_BITS) - 1);
}

static inline uint32_t site_module(uint64_t site) { return site >> SITE_ADDRESS_BITS; }

static inline uint64_t make_site(uint32_t module, uint64_t address) {
    return (uint64_t)module << SITE_ADDRESS_BITS | site_address(address);
}

/* A stack's timers come before all its other frames. */
static inline bool site_is_timer(uint64_t site) {
    return site >= FIRST_TIMER_SITE && site_module(site) == MODULE_MARKS;
}

struct modules {
    GArray *identities; /* of struct module_identity, by number */
    struct string_table keys;
    struct string_table generated_names;
    struct string_table timers; /* each name starts with TIMER_PREFIX */
    GPtrArray *timer_groups;
    GStringChunk *strings;
};

void modules_init(struct modules *modules);
void modules_clear(struct modules *modules);

/* The number of the module, which is copied if it is new. MODULE_UNKNOWN beyond MAX_MODULES. */
uint32_t modules_add(struct modules *modules, const struct module_identity *identity);

static inline struct module_identity *modules_get(const struct modules *modules, uint32_t number) {
    return &g_array_index(modules->identities, struct module_identity, number);
}

/* The site of a function that a JIT compiler has named. All processes share one for a name. */
uint64_t modules_add_generated(struct modules *modules, const char *name);

/* Has symbols look for the module in `path` first. */
void modules_override(struct modules *modules, uint32_t number, const char *path);

#endif
