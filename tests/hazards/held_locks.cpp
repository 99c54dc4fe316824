// Samples land while the loader, the unwinder of exceptions and malloc hold their locks.
// Arguments: two libraries, and the milliseconds to go on for.
#include <execinfo.h>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tests/hazards/plugins.h"

static void throw_and_catch() {
    try {
        throw std::runtime_error("thrown");
    } catch (const std::exception &) {
        NO_TAIL_CALL();
    }
}

static void allocate() {
    void *volatile blocks[64];
    for (size_t i = 0; i < 64; i++) blocks[i] = malloc(2000 + i * 4000);
    for (void *block : blocks) free(block);
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    double end = clock_ms(CLOCK_MONOTONIC) + strtod(argv[3], nullptr);
    std::vector<std::thread> threads(6);
    for (size_t i = 0; i < threads.size(); i++)
        threads[i] = std::thread([=] {
            void *frames[32];
            while (clock_ms(CLOCK_MONOTONIC) < end) {
                if (i < 3) run_plugin(argv[1 + i % 2], 0.02);
                if (i == 3) throw_and_catch();
                if (i == 4) backtrace(frames, 32);
                if (i == 5) allocate();
            }
        });
    work(strtod(argv[3], nullptr) / 4);
    for (std::thread &thread : threads) thread.join();
    puts("done");
}
