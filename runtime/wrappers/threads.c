/* Thread creation. */
#include <pthread.h>
#include <threads.h>

#include "runtime/gpu/host.h"
#include "runtime/process/process.h"
#include "runtime/process/signals.h"
#include "runtime/process/threads.h"
#include "runtime/wrappers/wrap.h"

static size_t stack_size_of(const pthread_attr_t *attributes) {
    pthread_attr_t defaults;
    size_t size = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
    return size;
}

static struct thread *prepare_thread(void *function, void *argument,
                                     const pthread_attr_t *attributes) {
    process_start(); /* another library's constructor may have come before ours */
    if (gpu_owns_code(function)) return NULL;
    struct thread *thread =
        process_is_sampled() && threads_find(0) && !papi_requests ? threads_claim() : NULL;
    if (thread)
        thread->start = (struct thread_start){function, argument, stack_size_of(attributes),
                                              signals_program_blocks_ours()};
    return thread;
}

WRAPPER(int, pthread_create, pthread_t *id, const pthread_attr_t *attributes,
        void *(*function)(void *), void *argument) {
    struct thread *thread = prepare_thread(function, argument, attributes);
    if (!thread) return REAL(pthread_create)(id, attributes, function, argument);
    int result = REAL(pthread_create)(id, attributes, threads_run, thread);
    if (result != 0) threads_release(thread);
    return result;
}

/* Its start routine returns an int, in the register that holds a pointer. */
WRAPPER(int, thrd_create, thrd_t *id, void *(*function)(void *), void *argument) {
    struct thread *thread = prepare_thread(function, argument, NULL);
    if (!thread) return REAL(thrd_create)(id, function, argument);
    int result = REAL(thrd_create)(id, threads_run, thread);
    if (result != thrd_success) threads_release(thread);
    return result;
}
