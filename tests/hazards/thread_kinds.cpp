#include <thread>
#include <threads.h>

#include "tests/hazards/work.h"

static int c11_thread(void *) {
    work(100);
    return 42;
}

int main(int argc, char **argv) {
    CASE("thrd_create") {
        thrd_t thread;
        int result = 0;
        CHECK(thrd_create(&thread, c11_thread, nullptr) == thrd_success);
        CHECK(thrd_join(thread, &result) == thrd_success && result == 42);
    }
    CASE("std::thread") std::thread(work_100_ms, nullptr).join();
    puts("done");
}
