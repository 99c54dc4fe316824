/* calls mutex|fwrite|write|pipe|thread: prints the nanoseconds that one such operation takes. */
#include <fcntl.h>

#include "tests/hazards/work.h"

static int there[2], back[2];

static void *echo(void *unused) {
    for (char byte; read(there[0], &byte, 1) == 1;) CHECK(write(back[1], &byte, 1) == 1);
    return unused;
}

static void *nothing(void *unused) { return unused; }

#define TIME(count, operation)                                                                     \
    do {                                                                                           \
        double start = clock_ms(CLOCK_MONOTONIC);                                                  \
        for (int i = 0; i < (count); i++) {                                                        \
            operation;                                                                             \
        }                                                                                          \
        printf("%.1f\n", (clock_ms(CLOCK_MONOTONIC) - start) * 1e6 / (count));                     \
    } while (0)

int main(int argc, char **argv) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    char bytes[8] = "";
    FILE *sink = fopen("/dev/null", "w");
    CHECK(sink && pipe(there) == 0 && pipe(back) == 0);
    start_thread(echo, NULL);
    CASE("mutex") TIME(20000000, (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex)));
    CASE("fwrite") TIME(20000000, fwrite(bytes, 1, sizeof bytes, sink));
    CASE("write") TIME(2000000, CHECK(write(fileno(sink), bytes, 1) == 1));
    CASE("pipe") TIME(10000, CHECK(write(there[1], bytes, 1) == 1 && read(back[0], bytes, 1) == 1));
    CASE("thread") TIME(2000, pthread_join(start_thread(nothing, NULL), NULL));
    return fclose(sink);
}
