/* Programs that take all signals to be theirs. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "runtime/system/system.h"
#include "tests/hazards/work.h"

static volatile sig_atomic_t received[NSIG];
static sigset_t all;

static void count(int number) { received[number]++; }

static void work_in_handler(int number) {
    work(100);
    received[number]++;
}

static void print_mask(void) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < 32; number++) putchar('0' + sigismember(&mask, number));
    putchar('\n');
}

static void *blocked_worker(void *unused) {
    print_mask();
    return work_100_ms(unused);
}

static void *wait_for_signals(void *unused) {
    for (int number = 0; number != SIGTERM;) {
        CHECK(sigwait(&all, &number) == 0);
        printf("got %d\n", number);
        received[number]++;
    }
    return unused;
}

static void use_profiling_timer(void) {
    signal(SIGPROF, count);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    work(200);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    CHECK(received[SIGPROF] >= 10 && received[SIGPROF] <= 30);
}

static void reset_handlers(void) {
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        CHECK(sigaction(number, NULL, &action) == 0);
        printf("%d", action.sa_handler == SIG_DFL);
    }
    for (int number = 1; number < NSIG; number++) signal(number, SIG_IGN);
    work(50);
    for (int number = 1; number < NSIG; number++) sigaction(number, &(struct sigaction){0}, NULL);
    work(50);
}

static void catch_everything(void) {
    for (int number = 1; number < NSIG; number++) signal(number, count);
    work(50);
    raise(SIGURG);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    kill(getpid(), SIGURG);
    work(5);
    printf("while blocked: %d\n", received[SIGURG]);
    pthread_sigmask(SIG_UNBLOCK, &all, NULL);
    work(50);
    for (int number = 1; number < NSIG; number++) printf("%d", received[number]);
}

static void use_sigwait_thread(void) {
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_t waiter = start_thread(wait_for_signals, NULL);
    work(100);
    kill(getpid(), SIGURG);
    while (!received[SIGURG]) usleep(1000);
    kill(getpid(), SIGTERM);
    pthread_join(waiter, NULL);
}

static WORK_FUNCTION(hidden_work)

    /* A small queue fills as soon as a large one would in a minute. */
    static void block_without_libc(double ms) {
    setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){100, 100});
    SYS(rt_sigprocmask, SIG_BLOCK, &all, NULL, 8);
    hidden_work(ms);
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0);
    hidden_work(10);
    SYS(rt_sigprocmask, SIG_UNBLOCK, &all, NULL, 8);
    work(100);
}

int main(int argc, char **argv) {
    sigfillset(&all);
    CASE("sigprof") use_profiling_timer();
    CASE("reset") reset_handlers();
    CASE("catch") catch_everything();
    CASE("sigwait") use_sigwait_thread();
    CASE("instruction") block_without_libc(strtod(argv[2], NULL));
    CASE("block") {
        sigprocmask(SIG_SETMASK, &all, NULL);
        pthread_join(start_thread(blocked_worker, NULL), NULL);
    }
    CASE("syscall") {
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8);
        work(100);
    }
    CASE("handler") {
        struct sigaction action = {.sa_handler = work_in_handler, .sa_mask = all};
        sigaction(SIGUSR1, &action, NULL);
        raise(SIGUSR1);
        sigaction(SIGUSR1, NULL, &action);
        printf("%d\n", sigismember(&action.sa_mask, SIGURG));
    }
    /* As Go does: libc blocks, and an instruction unblocks. */
    CASE("mixed") {
        signal(SIGURG, count);
        pthread_sigmask(SIG_SETMASK, &all, NULL);
        SYS(rt_sigprocmask, SIG_UNBLOCK, &all, NULL, 8);
        raise(SIGURG);
        printf("%d\n", received[SIGURG]);
        work(100);
    }
    /* The first sample of the thread finds another SIGURG pending. */
    CASE("pending") {
        SYS(rt_sigprocmask, SIG_BLOCK, &all, NULL, 8);
        raise(SIGURG);
        hidden_work(15);
        SYS(rt_sigprocmask, SIG_UNBLOCK, &all, NULL, 8);
        work(200);
    }
    CASE("nothing") work(100);
    print_mask();
}
