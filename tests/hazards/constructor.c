/* A library that starts a thread before the runtime's own constructor has run. */
#include "tests/hazards/work.h"

static pthread_t thread;

__attribute__((constructor)) static void start(void) { thread = start_thread(work_100_ms, NULL); }

static WORK_FUNCTION(work_at_exit)

    static void on_unload(void) {
    work_at_exit(50);
    NO_TAIL_CALL();
}

__attribute__((constructor)) static void ask_for_call(void) { atexit(on_unload); }

__attribute__((destructor)) static void finish(void) {
    pthread_join(thread, NULL);
    work(100);
}
