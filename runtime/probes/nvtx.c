/* NVTX loads the library that its variable names, and lets it fill in a table of functions. */
#include <wchar.h>

#include "runtime/probes/timers.h"
#include "runtime/process/process.h"
#include "runtime/process/threads.h"
#include "runtime/wrappers/wrap.h"

/* From nvtxTypes.h and nvToolsExt.h, whose binary interface is fixed. */
enum { TABLE_CALLBACKS = 1, MODULE_CORE = 1, MODULE_CORE2 = 5 };
enum { MESSAGE_ASCII = 1, MESSAGE_UNICODE = 2, MESSAGE_REGISTERED = 3 };

struct attributes {
    uint16_t version, size;
    uint32_t category, color_type, color, payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
};

struct callbacks {
    size_t size;
    int (*get_table)(int module, void ****table, unsigned *size);
};

/* A pushed range's key is its domain's handle, and a started one's is its id. */
enum { THREAD_SHIFT = 48 };
static const uint64_t STARTED = (uint64_t)1 << 63, DEFAULT_DOMAIN = 1;

enum { MAX_WIDE_NAME = 256 };

static const char *narrow(const wchar_t *wide, char bytes[4 * MAX_WIDE_NAME + 1]) {
    char *out = bytes;
    for (size_t i = 0; wide && wide[i] && i < MAX_WIDE_NAME; i++) {
        uint32_t code = wide[i] & 0x1fffff;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *out++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
        while (more--) *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *out = 0;
    return bytes;
}

/* Handles of strings and domains are definitions too. */
static const struct definition *named(const char *name) {
    return timers_of_caller() ? define(DEFINES_TIMER, name && *name ? name : "[unnamed]", "NVTX")
                              : NULL;
}

static const struct definition *named_wide(const wchar_t *name) {
    char bytes[4 * MAX_WIDE_NAME + 1];
    return named(narrow(name, bytes));
}

static const struct definition *described(const struct attributes *event) {
    int type = event && event->size >= sizeof *event ? event->message_type : 0;
    if (type == MESSAGE_REGISTERED && event->message) return event->message;
    return type == MESSAGE_UNICODE ? named_wide(event->message)
                                   : named(type == MESSAGE_ASCII ? event->message : NULL);
}

static uint64_t key_of(const void *domain) { return domain ? (uintptr_t)domain : DEFAULT_DOMAIN; }

/* Both return the range's level, from 0. */
static int push(const void *domain, const struct definition *timer) {
    struct timers *timers = timers_of_caller();
    if (!timers || !timer) return -1;
    int level = (int)timer_count_ranges(timers, key_of(domain));
    timer_start(timers, timer, key_of(domain));
    return level;
}

static int pop_in(const void *domain) {
    struct timers *timers = timers_of_caller();
    return timers && timer_stop_range(timers, key_of(domain))
               ? (int)timer_count_ranges(timers, key_of(domain))
               : -1;
}

static uint64_t start(const struct definition *timer) {
    static _Atomic uint64_t count;
    struct timers *timers = timers_of_caller();
    if (!timers || !timer) return 0;
    uint64_t id = STARTED | (uint64_t)current_thread->number << THREAD_SHIFT | ++count;
    timer_start(timers, timer, id);
    return id;
}

/* The range is a timer of the thread that started it. */
static void end(uint64_t id) {
    if (!(id & STARTED) || !timers_of_caller()) return;
    struct thread *starter = threads_find((id & ~STARTED) >> THREAD_SHIFT);
    if (starter && starter->probes.timers) timer_stop_range(starter->probes.timers, id);
}

static uint64_t start_event(const struct attributes *event) { return start(described(event)); }
static uint64_t start_text(const char *name) { return start(named(name)); }
static uint64_t start_wide(const wchar_t *name) { return start(named_wide(name)); }
static int push_event(const struct attributes *event) { return push(NULL, described(event)); }
static int push_text(const char *name) { return push(NULL, named(name)); }
static int push_wide(const wchar_t *name) { return push(NULL, named_wide(name)); }
static int pop(void) { return pop_in(NULL); }

#define IN_DOMAIN const void *domain __attribute__((unused))

static uint64_t start_in(IN_DOMAIN, const struct attributes *event) { return start_event(event); }
static void end_in(IN_DOMAIN, uint64_t id) { end(id); }
static int push_in(IN_DOMAIN, const struct attributes *event) {
    return push(domain, described(event));
}
static const void *register_text(IN_DOMAIN, const char *name) { return named(name); }
static const void *register_wide(IN_DOMAIN, const wchar_t *name) { return named_wide(name); }

static bool fill(const struct callbacks *callbacks, int module, void *const *functions,
                 unsigned count) {
    void ***table = NULL;
    unsigned size = 0;
    if (!callbacks->get_table(module, &table, &size)) return false;
    for (unsigned i = 0; i < count && i < size; i++)
        if (functions[i] && table[i]) *table[i] = functions[i];
    return true;
}

static int inject(const void *(*get_export_table)(uint32_t)) {
    /* By NvtxCallbackIdCore and NvtxCallbackIdCore2. */
    static void *const core[] = {[4] = start_event, start_text, start_wide, end,
                                 push_event,        push_text,  push_wide,  pop};
    static void *const core2[] = {[2] = start_in,       end_in,        push_in, pop_in,
                                  [10] = register_text, register_wide, named,   named_wide};
    process_start();
    const struct callbacks *callbacks = get_export_table(TABLE_CALLBACKS);
    if (!process.source || !callbacks || !fill(callbacks, MODULE_CORE, core, COUNT_OF(core)))
        return false;
    fill(callbacks, MODULE_CORE2, core2, COUNT_OF(core2));
    return true;
}

#ifdef EBS_STATIC
EXPORT __typeof__(&inject) InitializeInjectionNvtx2_fnptr = inject;
#else
EXPORT __typeof__(inject) InitializeInjectionNvtx2 __attribute__((alias("inject")));
#endif
