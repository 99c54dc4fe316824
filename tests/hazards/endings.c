/* Works for the milliseconds in the second argument, and ends as the first says. */
#include <signal.h>

#include "tests/hazards/work.h"

int main(int argc, char **argv) {
    work(argc > 2 ? strtod(argv[2], NULL) : 100);
    puts("ending");
    fflush(stdout);
    CASE("SIGKILL") raise(SIGKILL);
    CASE("SIGTERM") raise(SIGTERM);
    CASE("SIGSEGV") * (volatile int *)(long)argc = 0;
    CASE("abort") abort();
    CASE("_exit") _exit(4);
    CASE("quick_exit") quick_exit(6);
    CASE("exec") execlp("true", "true", NULL);
    CASE("sleep") sleep(1000);
    return 0;
}
