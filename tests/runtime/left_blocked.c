/* A worker that is still waiting when the process exits, and waits far shorter than a period. */
#include "tests/hazards/work.h"

static KEEP void *idle_worker(void *unused) {
    pause();
    return unused;
}

static KEEP void nap_once(void) {
    usleep(50);
    NO_TAIL_CALL();
}

static KEEP void nap_thrice(void) {
    for (volatile int i = 0; i < 3; i++) usleep(50);
}

int main(int argc, char **argv) {
    start_thread(idle_worker, NULL);
    CASE("short") for (int i = 0; i < 1000; i++) nap_once(), nap_thrice();
    work(200);
}
