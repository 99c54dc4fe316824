#include "runtime/gpu/cuda/gate.h"

#include <pthread.h>

#include "runtime/gpu/cuda/activity.h"
#include "runtime/system/system.h"

static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

struct timespec deadline_in(unsigned ms) {
    return ns_timespec(clock_ns(CLOCK_REALTIME) + (uint64_t)ms * NS_PER_MS);
}

/* It fails in the thread that has closed the gate, whose launches are CUPTI's own. */
bool gate_enter(void) {
    return pthread_rwlock_tryrdlock(&gate) == 0 || pthread_rwlock_rdlock(&gate) == 0;
}

void gate_leave(void) { pthread_rwlock_unlock(&gate); }

bool gate_close(unsigned patience_ms) {
    struct timespec deadline = deadline_in(patience_ms);
    if (pthread_rwlock_timedwrlock(&gate, &deadline) != 0) return false;
    while (!activity_collect()) {
        if (clock_ns(CLOCK_REALTIME) > timespec_ns(deadline)) {
            gate_open();
            return false;
        }
        pause_ns(NS_PER_MS);
    }
    return true;
}

void gate_open(void) { pthread_rwlock_unlock(&gate); }
