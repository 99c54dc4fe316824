/* The functions behind TAU.h. */
#pragma GCC visibility push(default)
#include "runtime/include/TAU.h"
#pragma GCC visibility pop

#include "runtime/probes/phase.h"
#include "runtime/probes/timers.h"
#include "runtime/process/process.h"

static const char *or_empty(const char *text) { return text ? text : ""; }

static __attribute__((noinline)) const void *define_timer(const char *name, const char *type,
                                                          const char *group) {
    TEXT_BUFFER(whole, MAX_NAME_LENGTH + 1);
    text_add(&whole, "%s %s", or_empty(name), or_empty(type));
    while (whole.length && whole.bytes[whole.length - 1] == ' ') whole.bytes[--whole.length] = 0;
    return define(DEFINES_TIMER, whole.bytes, or_empty(group));
}

void Tau_profile_c_timer(void **timer, const char *name, const char *type, TauGroup_t group,
                         const char *group_text) {
    (void)group;
    if (!__atomic_load_n(timer, __ATOMIC_ACQUIRE) && timers_of_caller())
        __atomic_store_n(timer, (void *)define_timer(name, type, group_text), __ATOMIC_RELEASE);
}

void Tau_lite_start_timer(void *timer, int phase) {
    (void)phase;
    struct timers *timers = timers_of_caller();
    if (timers && timer) timer_start(timers, timer, 0);
}

void Tau_lite_stop_timer(void *timer) {
    struct timers *timers = timers_of_caller();
    if (timers && timer) timer_stop(timers, timer);
}

void Tau_start(const char *name) {
    struct timers *timers = timers_of_caller();
    if (timers) timer_start(timers, define(DEFINES_TIMER, or_empty(name), "TAU_USER"), 0);
}

void Tau_stop(const char *name) {
    struct timers *timers = timers_of_caller();
    if (timers) timer_stop(timers, define(DEFINES_TIMER, or_empty(name), "TAU_USER"));
}

void Tau_static_phase_start(const char *name) { Tau_start(name); }
void Tau_static_phase_stop(const char *name) { Tau_stop(name); }

void *Tau_get_userevent(const char *name) {
    return timers_of_caller() ? (void *)define(DEFINES_EVENT, or_empty(name), "") : NULL;
}

void Tau_userevent(void *event, double value) {
    struct timers *timers = timers_of_caller();
    if (timers && event) timers_add_event(timers, event, value);
}

void Tau_trigger_userevent(const char *name, double value) {
    Tau_userevent(Tau_get_userevent(name), value);
}

void Tau_metadata(const char *name, const char *value) {
    if (timers_of_caller()) define_metadata(or_empty(name), or_empty(value));
}

int Tau_dump(void) {
    if (timers_of_caller()) timers_dump(own_timers);
    return 0;
}

void Tau_exit(const char *message) {
    (void)message;
    Tau_dump();
}

/* Threads, children and ranks are found without being told, so these only start the clock. */
void Tau_register_thread(void) { timers_of_caller(); }
void Tau_init(int argc, char **argv) { (void)argc, (void)argv, timers_of_caller(); }
void Tau_init_ref(int *argc, char ***argv) { (void)argc, (void)argv, timers_of_caller(); }
void Tau_set_node(int node) { (void)node, timers_of_caller(); }
void Tau_set_context(int context) { (void)context, timers_of_caller(); }
void Tau_register_fork(int node, enum TauFork_t what) {
    (void)node, (void)what, timers_of_caller();
}

int Tau_get_node(void) { return timers_of_caller() ? (int)process.launch.rank : 0; }
int Tau_get_thread(void) { return timers_of_caller() ? (int)current_thread->number : 0; }

void Tau_enable_instrumentation(void) { timers_are_disabled = false; }
void Tau_disable_instrumentation(void) { timers_are_disabled = true; }

void Tau_sampling_timer_pause(void) { phase_set_paused(true); }
void Tau_sampling_timer_resume(void) { phase_set_paused(false); }
void Tau_sampling_suspend(int thread) { phase_set_suspended(thread, true); }
void Tau_sampling_resume(int thread) { phase_set_suspended(thread, false); }
