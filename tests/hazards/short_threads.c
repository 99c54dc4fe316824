/* short_threads COUNT: threads of 0.3 ms, four at a time. Their CPU time goes to a file. */
#include <stdatomic.h>
#include <sys/resource.h>

#include "tests/hazards/work.h"

static atomic_long total_us;

static void *short_thread(void *unused) {
    double start = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    work(0.3);
    total_us += (long)((clock_ms(CLOCK_THREAD_CPUTIME_ID) - start) * 1000);
    return unused;
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){128, 128}) == 0);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left -= 4) {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++) threads[i] = start_thread(short_thread, NULL);
        for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    }
    FILE *file = fopen("work_us", "w");
    CHECK(file && fprintf(file, "%ld\n", (long)total_us) > 0 && fclose(file) == 0);
}
