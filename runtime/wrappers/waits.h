/* Passes a call on, as a wait if the thread's waits are wanted, and otherwise as a jump. */
#ifndef EBS_WRAPPERS_WAITS_H
#define EBS_WRAPPERS_WAITS_H

#include "runtime/sources/ledger.h"
#include "runtime/wrappers/wrap.h"

typedef long any_function(ANY_PARAMETERS);

long call_in_wait(ANY_PARAMETERS, any_function *function);

static inline long call_that_waits(ANY_PARAMETERS, any_function *function) {
    return waiting_thread() ? call_in_wait(ANY_ARGUMENTS, function) : function(ANY_ARGUMENTS);
}

static inline long call_that_seldom_waits(ANY_PARAMETERS, any_function *function) {
    const struct thread *thread = waiting_thread();
    return thread && thread->clock.switch_counter ? call_in_wait(ANY_ARGUMENTS, function)
                                                  : function(ANY_ARGUMENTS);
}

#endif
