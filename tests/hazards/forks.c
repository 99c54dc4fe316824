#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/hazards/work.h"

static WORK_FUNCTION(child_work)

    static void expect_exit(pid_t child, int expected) {
    int status = 0;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == expected);
}

static void fork_and_work(double ms) {
    pid_t child = fork();
    if (child == 0) {
        child_work(ms);
        exit(7);
    }
    expect_exit(child, 7);
}

/* Copying its page tables takes many periods, and a signal would start that again. */
static void from_large_process(void) {
    size_t size = (size_t)2 << 30;
    CHECK(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
               0) != MAP_FAILED);
    fork_and_work(100);
    CHECK(system("exit 3") == 3 << 8); /* NOLINT(cert-env33-c) */
    FILE *output = popen("echo from the child", "r");
    char line[100];
    CHECK(output && fgets(line, sizeof line, output) && pclose(output) == 0);
    fputs(line, stdout);
}

static void *keep_forking(void *unused) {
    for (int i = 0; i < 10; i++) fork_and_work(2);
    return unused;
}

/* The child runs no fork handlers, and must not write to its parent's trace. */
static void without_libc(void) {
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        usleep(2000);
        child_work(10);
        _exit(8);
    }
    expect_exit(child, 8);
    char *arguments[] = {"sh", "-c", "exit 9", NULL};
    CHECK(posix_spawnp(&child, "sh", NULL, NULL, arguments, environ) == 0);
    expect_exit(child, 9);
}

static void by_vfork(void) {
    /* NOLINTBEGIN(clang-analyzer-*): as Python's subprocess does */
    pid_t child = vfork();
    if (child == 0) {
        signal(SIGURG, SIG_DFL);
        usleep(2000);
        execl("/no/such/program", "program", NULL);
        _exit(10);
    }
    /* NOLINTEND(clang-analyzer-*) */
    expect_exit(child, 10);
}

int main(int argc, char **argv) {
    work(20);
    CASE("large") from_large_process();
    CASE("threads") {
        pthread_t threads[4];
        for (int i = 0; i < 4; i++) threads[i] = start_thread(keep_forking, NULL);
        for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    }
    CASE("raw") without_libc();
    CASE("vfork") by_vfork();
    work(argc > 2 ? 0 : 80);
    puts("done");
}
