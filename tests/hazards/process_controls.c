/* Calls that change how the kernel treats the whole process, or a thread. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "tests/hazards/work.h"

static WORK_FUNCTION(first_work);

static void *wait_for_ever(void *unused) {
    pause();
    return unused;
}

static void lock_memory(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    if (mlockall(MCL_FUTURE) != 0) puts("no memory may be locked");
    for (int i = 0; i < 24; i++) {
        pthread_t thread;
        printf("%d ", pthread_create(&thread, &attributes, wait_for_ever, NULL));
        usleep(1000);
    }
    work(100);
}

static void *work_later(void *unused) {
    usleep(200000);
    return work_100_ms(unused);
}

static void run_out_of_descriptors(void) {
    enum { LIMIT = 32 };
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, LIMIT}) == 0);
    while (open("/dev/null", O_RDONLY) >= 0) continue;
    pthread_t thread = start_thread(work_later, NULL);
    usleep(100000);
    for (int descriptor = 3; descriptor < LIMIT; descriptor++) close(descriptor);
    pthread_join(thread, NULL);
}

/* A read keeps the kernel busy over a tick, and then the call must still wait for the timeout. */
static void wait_on_a_ring(void) {
    struct io_uring_params layout = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 2, &layout), zeros = open("/dev/zero", O_RDONLY);
    if (ring < 0) {
        puts("no io_uring");
        return;
    }
    char *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entries =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    static char buffer[4 << 20];
    struct timespec timeout = {0, 400000};
    entries[0] = (struct io_uring_sqe){IORING_OP_READ, .fd = zeros, .addr = (long)buffer,
                                       .len = sizeof buffer};
    entries[1] = (struct io_uring_sqe){IORING_OP_TIMEOUT, .addr = (long)&timeout, .len = 1};
    ((unsigned *)(shared + layout.sq_off.array))[1] = 1;
    for (unsigned total = 2; total <= 2000; total += 2) {
        *(_Atomic unsigned *)(shared + layout.sq_off.tail) = total;
        CHECK(syscall(SYS_io_uring_enter, ring, 2, 2, IORING_ENTER_GETEVENTS, NULL, 0) == 2);
        CHECK(*(_Atomic unsigned *)(shared + layout.cq_off.tail) == total);
        *(_Atomic unsigned *)(shared + layout.cq_off.head) = total;
    }
}

int main(int argc, char **argv) {
    CASE("mlockall") lock_memory();
    CASE("descriptors") run_out_of_descriptors();
    CASE("ring") wait_on_a_ring(), work(100);
    CASE("counters-off") first_work(20), prctl(PR_TASK_PERF_EVENTS_DISABLE), work(100);
    CASE("counters-off-raw")
    first_work(20), syscall(SYS_prctl, PR_TASK_PERF_EVENTS_DISABLE), work(100);
    CASE("writes") for (int i = 0; i < 20000; i++) fwrite("x", 1, 1, stdout);
    puts("done");
}
