/* Two threads on one core take turns to work, and wait as oversubscribed MPI ranks do. Prints the
 * milliseconds that they waited. */
#include <sched.h>
#include <stdatomic.h>

#include "tests/hazards/work.h"

static atomic_long turn, waited_us;

static KEEP void wait_for_turn(long mine) {
    double start = clock_ms(CLOCK_MONOTONIC);
    while (turn != mine) sched_yield();
    waited_us += (long)((clock_ms(CLOCK_MONOTONIC) - start) * 1000);
}

static void *take_turns(void *first) {
    for (long mine = (long)first; mine < 200; mine += 2) {
        wait_for_turn(mine);
        work(2);
        turn++;
    }
    return NULL;
}

int main(void) {
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
    CHECK(sched_setaffinity(0, sizeof one_core, &one_core) == 0);
    pthread_t other = start_thread(take_turns, (void *)1);
    take_turns(NULL);
    pthread_join(other, NULL);
    printf("%.1f\n", (double)waited_us / 1000);
}
