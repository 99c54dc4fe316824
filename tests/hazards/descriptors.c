#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "tests/hazards/work.h"

enum { FILES = 8 };

static void *own_the_descriptors(void *unused) {
    for (int descriptor = 3; descriptor < 1024; descriptor++) close(descriptor);
    for (int i = 0; i < FILES; i++) {
        char name[16];
        snprintf(name, sizeof name, "own-%d", i);
        CHECK(open(name, O_RDWR | O_CREAT | O_TRUNC, 0600) == 3 + i);
        CHECK(write(3 + i, "mine", 4) == 4);
    }
    work(100);
    return unused;
}

static void check_own_files(void) {
    for (int i = 0; i < FILES; i++) {
        char content[16] = "";
        CHECK(pread(3 + i, content, sizeof content, 0) == 4 && strcmp(content, "mine") == 0);
        CHECK(!(fcntl(3 + i, F_GETFL) & O_ASYNC));
    }
}

static void daemonise(void) {
    int finished[2];
    char byte = 0;
    CHECK(pipe(finished) == 0);
    if (fork() == 0) {
        CHECK(daemon(0, 0) == 0);
        work(100);
        exit(0);
    }
    close(finished[1]);
    CHECK(read(finished[0], &byte, 1) == 0 && wait(NULL) > 0);
}

int main(int argc, char **argv) {
    CASE("closefrom") own_the_descriptors(NULL), check_own_files();
    CASE("in-thread")
    pthread_join(start_thread(own_the_descriptors, NULL), NULL), check_own_files();
    CASE("chdir") {
        CHECK(chdir("/") == 0);
        pthread_join(start_thread(work_100_ms, NULL), NULL);
    }
    CASE("daemon") daemonise();
    CASE("unshare") {
        work(100);
        printf("%d\n", unshare(CLONE_NEWUSER) == 0 ? 0 : errno);
    }
    /* The runtime will have something to say, as it can write no more. */
    CASE("stderr") {
        CHECK(close(2) == 0 && open("own", O_RDWR | O_CREAT | O_TRUNC, 0600) == 2);
        work(100);
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
        pthread_join(start_thread(work_100_ms, NULL), NULL);
        CHECK(lseek(2, 0, SEEK_END) == 0);
    }
    puts("done");
}
