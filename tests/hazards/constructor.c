/* A library that starts a thread before the runtime's own constructor has run. */
#include "tests/hazards/work.h"

static pthread_t thread;

__attribute__((constructor)) static void start(void) { thread = start_thread(work_100_ms, NULL); }

__attribute__((destructor)) static void finish(void) {
    pthread_join(thread, NULL);
    work(100);
}
