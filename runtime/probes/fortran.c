/* TAU's Fortran subroutines. Each string's length follows the other arguments. */
#include <string.h>

#include "runtime/include/TAU.h"
#include "runtime/probes/definitions.h"
#include "runtime/wrappers/wrap.h"

/* Compilers differ in how they spell an external name. */
#define SUBROUTINE(lower, UPPER, ...)                                                              \
    EXPORT void lower(__VA_ARGS__);                                                                \
    EXPORT extern __typeof__(lower) lower##_ __attribute__((alias(#lower))),                       \
        lower##__ __attribute__((alias(#lower))), (UPPER) __attribute__((alias(#lower)));          \
    void lower(__VA_ARGS__)

/* Without the blanks around it, and those that follow the & of a continued line. */
static const char *clean(const char *text, int length, char name[MAX_NAME_LENGTH + 1]) {
    int size = 0, skips_blanks = 1;
    for (int i = 0; i < length && text[i] && size < MAX_NAME_LENGTH; i++) {
        skips_blanks = text[i] == '&' || (skips_blanks && (text[i] == ' ' || text[i] == '\t'));
        if (!skips_blanks) name[size++] = text[i];
    }
    while (size && name[size - 1] == ' ') size--;
    name[size] = 0;
    return name;
}

#define WITH_NAME(lower, UPPER, function)                                                          \
    SUBROUTINE(lower, UPPER, const char *text, int length) {                                       \
        char name[MAX_NAME_LENGTH + 1];                                                            \
        function(clean(text, length, name));                                                       \
    }

#define PLAIN(lower, UPPER, call)                                                                  \
    SUBROUTINE(lower, UPPER, void) { call; }

/* A handle is two default integers, which need not be aligned as a pointer is. */
static void *load(const void *handle) {
    void *pointer = NULL;
    __builtin_memcpy(&pointer, handle, sizeof pointer);
    return pointer;
}

static void store(void *handle, void *pointer) {
    __builtin_memcpy(handle, &pointer, sizeof pointer);
}

static void name_timer(void *handle, const char *text, int length) {
    char name[MAX_NAME_LENGTH + 1];
    void *timer = NULL;
    Tau_profile_c_timer(&timer, clean(text, length, name), "", TAU_DEFAULT, "TAU_DEFAULT");
    store(handle, timer);
}

#define NAMES_ONCE(lower, UPPER)                                                                   \
    SUBROUTINE(lower, UPPER, void *handle, const char *text, int length) {                         \
        if (!load(handle)) name_timer(handle, text, length);                                       \
    }

#define NAMES_AFRESH(lower, UPPER)                                                                 \
    SUBROUTINE(lower, UPPER, void *handle, const char *text, int length) {                         \
        name_timer(handle, text, length);                                                          \
    }

#define STARTS(lower, UPPER)                                                                       \
    SUBROUTINE(lower, UPPER, const void *handle) { Tau_lite_start_timer(load(handle), 0); }

#define STOPS(lower, UPPER)                                                                        \
    SUBROUTINE(lower, UPPER, const void *handle) { Tau_lite_stop_timer(load(handle)); }

NAMES_ONCE(tau_profile_timer, TAU_PROFILE_TIMER)
NAMES_ONCE(tau_phase_create_static, TAU_PHASE_CREATE_STATIC)
NAMES_AFRESH(tau_profile_timer_dynamic, TAU_PROFILE_TIMER_DYNAMIC)
NAMES_AFRESH(tau_phase_create_dynamic, TAU_PHASE_CREATE_DYNAMIC)
STARTS(tau_profile_start, TAU_PROFILE_START)
STARTS(tau_phase_start, TAU_PHASE_START)
STOPS(tau_profile_stop, TAU_PROFILE_STOP)
STOPS(tau_phase_stop, TAU_PHASE_STOP)
WITH_NAME(tau_start, TAU_START, Tau_start)
WITH_NAME(tau_stop, TAU_STOP, Tau_stop)
WITH_NAME(tau_static_phase_start, TAU_STATIC_PHASE_START, Tau_static_phase_start)
WITH_NAME(tau_static_phase_stop, TAU_STATIC_PHASE_STOP, Tau_static_phase_stop)
PLAIN(tau_profile_init, TAU_PROFILE_INIT, Tau_init(0, NULL))
PLAIN(tau_register_thread, TAU_REGISTER_THREAD, Tau_register_thread())
PLAIN(tau_profile_exit, TAU_PROFILE_EXIT, Tau_exit(""))
PLAIN(tau_db_dump, TAU_DB_DUMP, Tau_dump())
PLAIN(tau_enable_instrumentation, TAU_ENABLE_INSTRUMENTATION, Tau_enable_instrumentation())
PLAIN(tau_disable_instrumentation, TAU_DISABLE_INSTRUMENTATION, Tau_disable_instrumentation())
PLAIN(tau_sampling_pause, TAU_SAMPLING_PAUSE, Tau_sampling_timer_pause())
PLAIN(tau_sampling_resume, TAU_SAMPLING_RESUME, Tau_sampling_timer_resume())

SUBROUTINE(tau_profile_set_node, TAU_PROFILE_SET_NODE, const int *node) { Tau_set_node(*node); }

SUBROUTINE(tau_profile_set_context, TAU_PROFILE_SET_CONTEXT, const int *context) {
    Tau_set_context(*context);
}

SUBROUTINE(tau_register_event, TAU_REGISTER_EVENT, void *handle, const char *text, int length) {
    char name[MAX_NAME_LENGTH + 1];
    if (!load(handle)) store(handle, Tau_get_userevent(clean(text, length, name)));
}

SUBROUTINE(tau_event, TAU_EVENT, const void *handle, const double *value) {
    Tau_userevent(load(handle), *value);
}

SUBROUTINE(tau_trigger_event, TAU_TRIGGER_EVENT, const char *text, const double *value,
           int length) {
    char name[MAX_NAME_LENGTH + 1];
    Tau_trigger_userevent(clean(text, length, name), *value);
}

SUBROUTINE(tau_metadata, TAU_METADATA, const char *key, const char *value, int key_length,
           int value_length) {
    char names[2][MAX_NAME_LENGTH + 1];
    Tau_metadata(clean(key, key_length, names[0]), clean(value, value_length, names[1]));
}
