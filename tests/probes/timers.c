/* Uses of TAU's timers. The first argument picks one. */
#include <TAU.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "tests/hazards/work.h"

static WORK_FUNCTION(other_work);

/* Prints its name, and bounds on its start and end in microseconds since the epoch. */
static void witnessed(const char *name, double cpu_ms, int sleep_ms) {
    double before = clock_ms(CLOCK_REALTIME);
    TAU_START(name);
    double started = clock_ms(CLOCK_REALTIME);
    if (cpu_ms > 0) work(cpu_ms);
    if (sleep_ms) usleep(sleep_ms * 1000);
    double finished = clock_ms(CLOCK_REALTIME);
    TAU_STOP(name);
    printf("%s %.0f %.0f %.0f %.0f\n", name, before * 1e3, started * 1e3, finished * 1e3,
           clock_ms(CLOCK_REALTIME) * 1e3);
}

static void nested(void) {
    TAU_PROFILE_TIMER(outer, "outer", "void (void)", TAU_USER | TAU_IO);
    TAU_REGISTER_EVENT(size, "size");
    TAU_METADATA("deck", "first");
    TAU_METADATA("deck", "a <b> & \\c");
    TAU_CONTEXT_METADATA("two words", "value");
    TAU_PROFILE_START(outer);
    other_work(40);
    for (int i = 1; i <= 4; i++) {
        witnessed("solve", 20, 0);
        TAU_EVENT(size, i);
        TAU_TRIGGER_EVENT("residual", -0.5 * i);
    }
    TAU_STATIC_PHASE_START("phase");
    witnessed("nap", 0, 30);
    witnessed("solve", 20, 0);
    TAU_STATIC_PHASE_STOP("phase");
    TAU_PROFILE_STOP(outer);
}

static void *repeat(void *count) {
    TAU_PROFILE_TIMER(timer, "often", "", TAU_DEFAULT);
    for (long i = 0; i != (long)count; i++) {
        TAU_PROFILE_START(timer);
        TAU_PROFILE_STOP(timer);
    }
    return NULL;
}

static void threads(void) {
    for (int round = 0; round < 3; round++) {
        pthread_t all[4];
        for (int i = 0; i < 4; i++) all[i] = start_thread(repeat, (void *)100000);
        for (int i = 0; i < 4; i++) pthread_join(all[i], NULL);
    }
}

static void recurse(int depth, const char *name, const char *next) {
    TAU_START(name);
    if (depth > 1) recurse(depth - 1, next, name);
    if (depth == 1) work(20);
    TAU_STOP(name);
}

static void branch(int depth) {
    static const char *const names[] = {"a", "b", "c", "d"};
    for (int i = 0; depth && i < 4; i++) {
        TAU_START(names[i]);
        branch(depth - 1);
        TAU_STOP(names[i]);
    }
}

static void many_names(int count) {
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        TAU_START(name);
        TAU_STOP(name);
    }
}

static void mismatch(void) {
    TAU_START("all");
    for (int i = 0; i < 3; i++) {
        TAU_START("outer");
        TAU_START("forgotten");
        TAU_STOP("outer");
        TAU_STOP("forgotten");
        TAU_STOP("never started");
    }
    witnessed("after", 20, 0);
    TAU_STOP("all");
}

static void disable(void) {
    TAU_START("before");
    TAU_DISABLE_INSTRUMENTATION();
    TAU_START("ignored");
    TAU_TRIGGER_EVENT("ignored event", 1);
    TAU_ENABLE_INSTRUMENTATION();
    witnessed("inside", 20, 0);
    TAU_STOP("ignored");
    TAU_DISABLE_INSTRUMENTATION();
    TAU_STOP("before");
    TAU_ENABLE_INSTRUMENTATION();
}

static void forks(void) {
    TAU_START("both");
    repeat((void *)5);
    other_work(40);
    if (fork() == 0) {
        TAU_REGISTER_FORK(1, TAU_EXCLUDE_PARENT_DATA);
        repeat((void *)7);
        work(20);
        TAU_STOP("both");
        exit(0);
    }
    wait(NULL);
    TAU_STOP("both");
}

static void killed(void) {
    TAU_START("open");
    repeat((void *)1000);
    work(900);
    raise(SIGKILL);
}

static void on_alarm(int number) {
    (void)number;
    TAU_START("handler");
    TAU_STOP("handler");
}

static void in_handlers(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    repeat((void *)3000000);
}

/* Blocks where no wrapper sees it. */
static void hidden_sleep(void) {
    TAU_START("hidden");
    syscall(SYS_pselect6, 0, NULL, NULL, NULL, &(struct timespec){0, 100000000}, NULL);
    TAU_STOP("hidden");
    witnessed("next", 20, 0);
}

int main(int argc, char **argv) {
    CASE("threads") threads(); /* before any other probe */
    TAU_PROFILE_INIT(argc, argv);
    TAU_INIT(&argc, &argv);
    TAU_PROFILE_SET_NODE(0);
    TAU_REGISTER_THREAD();
    long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    CASE("nested") nested();
    CASE("often") repeat((void *)count);
    CASE("recursion") recurse(1000, "self", "self"), recurse(200, "ping", "pong");
    CASE("branches") branch(9);
    CASE("names") many_names((int)count);
    CASE("odd") witnessed("a => \"b\"|c;d@e\n</script>", 20, 0), witnessed("", 1, 0);
    CASE("mismatch") mismatch();
    CASE("disable") disable();
    CASE("fork") forks();
    CASE("killed") killed();
    CASE("handlers") in_handlers();
    CASE("hidden") hidden_sleep();
    CASE("exit") {
        for (int i = 0; i < 4; i++) start_thread(repeat, (void *)-1);
        work(50);
    }
    CASE("pauses") {
        for (int i = 0; i < 3; i++) start_thread(repeat, (void *)-1);
        for (int i = 0; i < 200; i++) {
            TAU_SAMPLING_PAUSE();
            TAU_SAMPLING_RESUME();
            work(0.2);
        }
    }
    CASE("exec") {
        TAU_START("across");
        execl("/nonexistent", "none", NULL);
        repeat((void *)3);
        execl(argv[0], argv[0], "often", "4", NULL);
    }
    TAU_DB_DUMP_INCR();
    TAU_PROFILE_EXIT("done");
    return 0;
}
