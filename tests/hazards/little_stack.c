#include <alloca.h>
#include <limits.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/hazards/work.h"

/* Less than any signal frame. Link with -z now: lazy binding needs more than this. */
enum { LEFT = 900 };

static char *alternate_stack;
static size_t alternate_size;

static void work_at_the_brink(const char *bottom) {
    volatile char *rest = alloca((char *)__builtin_frame_address(0) - bottom - LEFT);
    rest[0] = 0;
    work(100);
    nanosleep(&(struct timespec){0, 5000000}, NULL);
    rest[0] = 0;
}

static void *small_thread(void *unused) {
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    work_at_the_brink(bottom);
    return unused;
}

static void on_signal(int number) {
    stack_t current;
    CHECK(sigaltstack(NULL, &current) == 0 && current.ss_flags == SS_ONSTACK);
    CHECK(current.ss_sp == alternate_stack && current.ss_size == alternate_size);
    CHECK((size_t)((char *)&current - alternate_stack) < alternate_size);
    CHECK(sigaltstack(&current, NULL) < 0 && errno == EPERM);
    if (number == SIGSEGV) _exit(5);
    if (number == SIGUSR2) raise(SIGUSR1);
    work(100);
    NO_TAIL_CALL();
}

static void use_alternate_stack(size_t size) {
    size_t page = getauxval(AT_PAGESZ);
    char *memory =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory, page, PROT_NONE) == 0);
    stack_t stack = {.ss_sp = alternate_stack = memory + page, .ss_size = alternate_size = size},
            old;
    CHECK(sigaltstack(&stack, &old) == 0 && old.ss_flags == SS_DISABLE);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGSEGV, &action, NULL) == 0);
    CHECK(sigaction(SIGUSR2, &action, NULL) == 0 && signal(SIGUSR2, SIG_DFL) == on_signal);
    CHECK(sigaction(SIGUSR2, &action, NULL) == 0 && sigaction(SIGUSR2, NULL, &action) == 0);
    CHECK(action.sa_handler == on_signal && !(action.sa_flags & SA_SIGINFO));
}

static KEEP int overflow(int depth) {
    volatile char locals[200];
    locals[0] = 0;
    return depth < 0 ? 0 : overflow(depth + 1) + locals[0];
}

static volatile sig_atomic_t alarms;

static void on_alarm(int number) {
    work(0.3);
    alarms += number == SIGALRM;
}

static KEEP double converge(long steps) {
    double sum = 0;
    for (long i = 1; i <= steps; i++) sum += 1.0 / (double)i;
    return sum;
}

/* Signals come at any instruction, and are themselves interrupted. */
static void keep_registers(void) {
    volatile long steps = 1000000;
    double expected = converge(steps);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_ONSTACK}, NULL);
    while (alarms < 400) {
        ualarm(300, 0);
        CHECK(converge(steps) == expected);
    }
}

static void need_a_megabyte(int number) {
    volatile char locals[1 << 20];
    for (size_t i = sizeof locals; i > 0; i -= 512) locals[i - 1] = (char)number;
    work(50);
    NO_TAIL_CALL();
}

/* Without an alternate stack, both run on the thread's own. */
static void handle_with_much_stack(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = need_a_megabyte, .sa_flags = SA_ONSTACK},
              NULL);
    sigaction(SIGURG, &(struct sigaction){.sa_handler = need_a_megabyte, .sa_flags = SA_NODEFER},
              NULL);
    raise(SIGUSR1);
    raise(SIGURG);
}

static ucontext_t coroutines[2];

static void switch_coroutines(int number) {
    static int current;
    current = !current;
    swapcontext(&coroutines[!current], &coroutines[current]);
    alarms += number == SIGALRM;
}

static void spin_for_ever(void) {
    for (;;) spin(1000);
}

/* Each coroutine's signal frame must last while the other runs. */
static void preempt_coroutines(void) {
    static char stack[256 << 10];
    getcontext(&coroutines[1]);
    coroutines[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&coroutines[1], spin_for_ever, 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = switch_coroutines, .sa_flags = SA_ONSTACK},
              NULL);
    ualarm(5000, 5000);
    while (alarms < 10) spin(1000);
    signal(SIGALRM, SIG_IGN);
    work(100);
}

int main(int argc, char **argv) {
    size_t frame = getauxval(AT_MINSIGSTKSZ) > 5120 ? getauxval(AT_MINSIGSTKSZ) : 5120;
    CASE("thread") {
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
        CHECK(pthread_create(&thread, &attributes, small_thread, NULL) == 0);
        pthread_join(thread, NULL);
    }
    CASE("minimal") use_alternate_stack(frame + LEFT), raise(SIGUSR1);
    CASE("roomy") use_alternate_stack(1 << 20), raise(SIGUSR2);
    CASE("registers") use_alternate_stack(1 << 20), keep_registers();
    CASE("overflow") use_alternate_stack(frame + LEFT), work(100), overflow(0);
    CASE("none") handle_with_much_stack();
    CASE("coroutines") preempt_coroutines();
    CASE("freed") {
        use_alternate_stack(1 << 20);
        munmap(alternate_stack, alternate_size);
        work(100);
    }
    puts("done");
}
