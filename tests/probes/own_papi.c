/* Counts with PAPI: the one that it is linked with, or else the one that it loads. */
#include <TAU.h>
#include <dlfcn.h>

#include "tests/hazards/work.h"

static void *library;
#define CALL(name, ...) ((int (*)())dlsym(library, "PAPI_" #name))(__VA_ARGS__)

static void *count(void *unused) {
    int set = -1;
    long long ns = 0;
    CHECK(CALL(create_eventset, &set) == 0);
    CHECK(CALL(add_named_event, set, "perf::TASK-CLOCK") == 0);
    CHECK(CALL(start, set) == 0);
    TAU_START("counted");
    work(50);
    TAU_STOP("counted");
    CHECK(CALL(stop, set, &ns) == 0 && ns > 40000000);
    CHECK(CALL(cleanup_eventset, set) == 0 && CALL(destroy_eventset, &set) == 0);
    return unused;
}

int main(void) {
    CHECK((library = dlopen("libpapi.so", RTLD_NOW)));
    int result = -1;
    for (int version = 5 * 16; result < 0 && version < 16 * 16; version++)
        result = CALL(library_init, version / 16 << 24 | version % 16 << 16);
    CHECK(result > 0 && CALL(thread_init, pthread_self) == 0);
    count(NULL);
    pthread_join(start_thread(count, NULL), NULL);
    CALL(shutdown, 0);
    work(50);
    pthread_join(start_thread(work_100_ms, NULL), NULL);
    puts("counted");
    return 0;
}
