#include "tests/hazards/work.h"

int main(int argc, char **argv) {
    CASE("self") {
        long left = strtol(argv[2], NULL, 10);
        char next[24];
        snprintf(next, sizeof next, "%ld", left - 1);
        work(0.5);
        if (left > 0) execl(argv[0], argv[0], "self", next, NULL);
        CHECK(left == 0);
    }
    CASE("into") {
        start_thread(work_100_ms, NULL);
        work(100);
        CHECK(execlp(argv[2], argv[2], "print", NULL) == 0);
    }
    CASE("emptied") {
        work(100);
        CHECK(execle(argv[0], argv[0], "environment", NULL, (char *[]){"ONLY=this", NULL}) == 0);
    }
    CASE("failing") {
        pthread_t other = start_thread(work_100_ms, NULL);
        for (int i = 0; i < 20; i++) {
            CHECK(execv("/no/such/program", argv) < 0 && errno == ENOENT);
            work(5);
        }
        pthread_join(other, NULL);
    }
    CASE("environment") for (char **variable = environ; *variable; variable++) puts(*variable);
    CASE("print") spin(10000000);
    puts("done");
}
