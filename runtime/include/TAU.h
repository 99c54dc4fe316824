/* Timers, user events and metadata for ebs, under the names that programs written for TAU use.
 *
 * Compile with -DPROFILING_ON, or else the macros are empty, and link with `pkg-config --libs ebs`.
 * Any thread may use any of them. Strings are copied. docs/probes.md is the manual.
 */
#ifndef EBS_TAU_API_H
#define EBS_TAU_API_H

typedef unsigned long TauGroup_t;

/* A timer's group is named in the profiles as it is spelt in the program. */
#define TAU_DEFAULT 0xffffffffUL
#define TAU_MESSAGE 0x1UL
#define TAU_VIZ 0x4UL
#define TAU_IO 0x10UL
#define TAU_FIELD 0x20UL
#define TAU_UTILITY 0x200UL
#define TAU_REGION 0x400UL
#define TAU_PARTICLE 0x800UL
#define TAU_COMMUNICATION 0x4000UL
#define TAU_FFT 0x100000UL
#define TAU_USER 0x80000000UL
#define TAU_USER1 (TAU_USER >> 1)
#define TAU_USER2 (TAU_USER >> 2)
#define TAU_USER3 (TAU_USER >> 3)
#define TAU_USER4 (TAU_USER >> 4)

/* Either way, a child's totals are its own. */
enum TauFork_t { TAU_EXCLUDE_PARENT_DATA, TAU_INCLUDE_PARENT_DATA };

#ifdef __cplusplus
extern "C" {
#endif

void Tau_start(const char *name);
void Tau_stop(const char *name);
void Tau_static_phase_start(const char *name);
void Tau_static_phase_stop(const char *name);

/* Sets *timer, if it is null, to the timer called "name type". */
void Tau_profile_c_timer(void **timer, const char *name, const char *type, TauGroup_t group,
                         const char *group_text);
void Tau_lite_start_timer(void *timer, int phase);
void Tau_lite_stop_timer(void *timer);

void *Tau_get_userevent(const char *name);
void Tau_userevent(void *event, double value);
void Tau_trigger_userevent(const char *name, double value);
void Tau_metadata(const char *name, const char *value);

/* Timers that start, and user events, are ignored in between. Sampling goes on. */
void Tau_disable_instrumentation(void);
void Tau_enable_instrumentation(void);

/* Nothing at all is recorded in between: on any thread, or on the one with that number. */
void Tau_sampling_timer_pause(void);
void Tau_sampling_timer_resume(void);
void Tau_sampling_suspend(int thread);
void Tau_sampling_resume(int thread);

int Tau_get_thread(void);
int Tau_get_node(void);

/* These write the calling thread's totals to its trace, as happens anyway. */
int Tau_dump(void);
void Tau_exit(const char *message);

/* None of these is needed. */
void Tau_init(int argc, char **argv);
void Tau_init_ref(int *argc, char ***argv);
void Tau_set_node(int node);
void Tau_set_context(int context);
void Tau_register_thread(void);
void Tau_register_fork(int node, enum TauFork_t what);

#ifdef __cplusplus
}
#endif

#ifdef PROFILING_ON
/* Programs have come to rely on TAU.h for these. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define TAU_IF_ON_(...) __VA_ARGS__
#else
#define TAU_IF_ON_(...)
#endif

#if defined __cplusplus && defined PROFILING_ON
extern "C++" {
#include <string>
#include <typeinfo>

namespace tau_probes {

inline const char *text(const char *value) { return value; }
inline const char *text(const std::string &value) { return value.c_str(); }

class scope {
  public:
    explicit scope(void *timer) : timer_(timer) { Tau_lite_start_timer(timer, 0); }
    ~scope() { Tau_lite_stop_timer(timer_); }

  private:
    scope(const scope &);
    scope &operator=(const scope &);
    void *timer_;
};

} // namespace tau_probes
}

#define TAU_TEXT_(value) tau_probes::text(value)
#define TAU_JOIN_(a, b) a##b
#define TAU_SCOPE_(line, storage, name, type, group, spelt)                                        \
    storage void *TAU_JOIN_(tau_timer_, line) = 0;                                                 \
    TAU_NAME_(TAU_JOIN_(tau_timer_, line), name, type, group, spelt)                               \
    tau_probes::scope TAU_JOIN_(tau_scope_, line)(TAU_JOIN_(tau_timer_, line));

/* These time the rest of the enclosing block. */
#define TAU_PROFILE(name, type, group) TAU_SCOPE_(__LINE__, static, name, type, group, #group)
#define TAU_PHASE(name, type, group) TAU_SCOPE_(__LINE__, static, name, type, group, #group)
#define TAU_DYNAMIC_PROFILE(name, type, group) TAU_SCOPE_(__LINE__, , name, type, group, #group)
#define TAU_TYPE_STRING(variable, value) static const std::string variable(value);
#define TAU_CT(object) std::string(typeid(object).name())
#else
#define TAU_TEXT_(value) value
#define TAU_PROFILE(name, type, group)
#define TAU_PHASE(name, type, group)
#define TAU_DYNAMIC_PROFILE(name, type, group)
#define TAU_TYPE_STRING(variable, value)
#define TAU_CT(object)
#endif

/* Programs rely on which of these bring their own semicolon. */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared */
#define TAU_NAME_(timer, name, type, group, spelt)                                                 \
    (void)(__atomic_load_n(&(timer), __ATOMIC_ACQUIRE) ||                                          \
           (Tau_profile_c_timer(&(timer), TAU_TEXT_(name), TAU_TEXT_(type), group, spelt), 0));
#define TAU_TIMER_(storage, timer, name, type, group, spelt)                                       \
    TAU_IF_ON_(storage void *timer = 0; TAU_NAME_(timer, name, type, group, spelt))

#define TAU_START(name) TAU_IF_ON_(Tau_start(TAU_TEXT_(name)))
#define TAU_STOP(name) TAU_IF_ON_(Tau_stop(TAU_TEXT_(name)))
#define TAU_PROFILE_TIMER(timer, name, type, group)                                                \
    TAU_TIMER_(static, timer, name, type, group, #group)
#define TAU_PROFILE_TIMER_DYNAMIC(timer, name, type, group)                                        \
    TAU_TIMER_(, timer, name, type, group, #group)
#define TAU_PROFILE_DECLARE_TIMER(timer) TAU_IF_ON_(static void *timer = 0;)
#define TAU_PROFILE_CREATE_TIMER(timer, name, type, group)                                         \
    TAU_IF_ON_(TAU_NAME_(timer, name, type, group, #group))
#define TAU_PROFILE_START(timer) TAU_IF_ON_(Tau_lite_start_timer(timer, 0);)
#define TAU_PROFILE_STOP(timer) TAU_IF_ON_(Tau_lite_stop_timer(timer);)

/* Every path of timers is kept apart, so a phase is a timer like any other. */
#define TAU_STATIC_PHASE_START(name) TAU_IF_ON_(Tau_static_phase_start(TAU_TEXT_(name));)
#define TAU_STATIC_PHASE_STOP(name) TAU_IF_ON_(Tau_static_phase_stop(TAU_TEXT_(name));)
#define TAU_PHASE_CREATE_STATIC(phase, name, type, group)                                          \
    TAU_TIMER_(static, phase##_tau, name, type, group, #group)
#define TAU_PHASE_CREATE_DYNAMIC(phase, name, type, group)                                         \
    TAU_TIMER_(, phase##_tau, name, type, group, #group)
#define TAU_PHASE_START(phase) TAU_PROFILE_START(phase##_tau)
#define TAU_PHASE_STOP(phase) TAU_PROFILE_STOP(phase##_tau)

#define TAU_REGISTER_EVENT(event, name)                                                            \
    TAU_IF_ON_(static void *event = 0; if (!(event))(event) = Tau_get_userevent(TAU_TEXT_(name));)
#define TAU_EVENT(event, value) TAU_IF_ON_(Tau_userevent(event, value);)
#define TAU_TRIGGER_EVENT(name, value) TAU_IF_ON_(Tau_trigger_userevent(TAU_TEXT_(name), value))
#define TAU_METADATA(name, value) TAU_IF_ON_(Tau_metadata(TAU_TEXT_(name), TAU_TEXT_(value));)

/* These are kept for the thread or the process as a whole, not for each path of timers. */
#define TAU_REGISTER_CONTEXT_EVENT(event, name) TAU_REGISTER_EVENT(event, name)
#define TAU_CONTEXT_EVENT(event, value) TAU_EVENT(event, value)
#define TAU_CONTEXT_METADATA(name, value) TAU_METADATA(name, value)

#define TAU_DISABLE_INSTRUMENTATION() TAU_IF_ON_(Tau_disable_instrumentation();)
#define TAU_ENABLE_INSTRUMENTATION() TAU_IF_ON_(Tau_enable_instrumentation();)
#define TAU_SAMPLING_PAUSE() TAU_IF_ON_(Tau_sampling_timer_pause())
#define TAU_SAMPLING_RESUME() TAU_IF_ON_(Tau_sampling_timer_resume())

#define TAU_PROFILE_INIT(argc, argv) TAU_IF_ON_(Tau_init(argc, argv);)
#define TAU_INIT(argc, argv) TAU_IF_ON_(Tau_init_ref(argc, argv);)
#define TAU_PROFILE_SET_NODE(node) TAU_IF_ON_(Tau_set_node(node);)
#define TAU_PROFILE_SET_CONTEXT(context) TAU_IF_ON_(Tau_set_context(context);)
#define TAU_REGISTER_THREAD() TAU_IF_ON_(Tau_register_thread();)
#define TAU_REGISTER_FORK(node, what) TAU_IF_ON_(Tau_register_fork(node, what);)
#define TAU_DB_DUMP() TAU_IF_ON_(Tau_dump();)
#define TAU_DB_DUMP_INCR() TAU_DB_DUMP()
#define TAU_PROFILE_EXIT(message) TAU_IF_ON_(Tau_exit(TAU_TEXT_(message));)
#define TAU_PROFILE_STMT(statement) TAU_IF_ON_(statement;)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
