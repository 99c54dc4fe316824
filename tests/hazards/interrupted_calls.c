/* Calls that a signal would cut short, none of them retried. */
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "tests/hazards/work.h"

enum { LARGE = 8 << 20 };

static int slow_pipe[2];

static void *read_slowly(void *unused) {
    static char buffer[1 << 16];
    while (read(slow_pipe[0], buffer, sizeof buffer) > 0) work(0.2);
    return unused;
}

static struct timespec after(long ns) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    ns += time.tv_nsec;
    return (struct timespec){time.tv_sec + ns / 1000000000, ns % 1000000000};
}

static void wait_in_every_way(long ns) {
    struct timespec length = {0, ns}, end;
    struct timeval microseconds = {0, ns / 1000};
    int ms = (int)(ns / 1000000), pair[2], events = epoll_create1(0);
    CHECK(nanosleep(&length, NULL) == 0);
    CHECK(usleep(ns / 1000) == 0);
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, 0, &length, NULL) == 0);
    CHECK(syscall(SYS_nanosleep, &length, NULL) == 0);
    CHECK(poll(NULL, 0, ms) == 0);
    CHECK(ppoll(NULL, 0, &length, NULL) == 0);
    CHECK(pselect(0, NULL, NULL, NULL, &length, NULL) == 0);
    CHECK(epoll_wait(events, &(struct epoll_event){0}, 1, ms) == 0);

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    CHECK(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &microseconds, sizeof microseconds) == 0);
    CHECK(ms == 0 || (recv(pair[0], &ms, 1, 0) < 0 && errno == EAGAIN));
    CHECK(select(0, NULL, NULL, NULL, &microseconds) == 0);

    sigset_t all;
    sigfillset(&all);
    CHECK(sigtimedwait(&all, NULL, &length) < 0 && errno == EAGAIN);
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    end = after(ns);
    CHECK(sem_timedwait(&semaphore, &end) < 0 && errno == ETIMEDOUT);
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    end = after(ns);
    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_timedwait(&condition, &mutex, &end) == ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
    CHECK(close(events) == 0 && close(pair[0]) == 0 && close(pair[1]) == 0);
}

int main(void) {
    wait_in_every_way(10000000);
    /* Much of this time goes into entering calls, where a signal would do its harm. */
    for (int i = 0; i < 400; i++) {
        work(0.25);
        errno = 1234;
        spin(20000);
        CHECK(errno == 1234);
        wait_in_every_way(1000);
    }
    static char large[LARGE];
    CHECK(pipe(slow_pipe) == 0);
    pthread_t reader = start_thread(read_slowly, NULL);
    CHECK(write(slow_pipe[1], large, LARGE) == LARGE);
    CHECK(close(slow_pipe[1]) == 0 && pthread_join(reader, NULL) == 0);
    puts("done");
}
