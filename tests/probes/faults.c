/* Page faults on one line, CPU time on another, and sleep. Prints the faults that it had. */
#include <TAU.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "tests/hazards/work.h"

enum { PAGES = 4000, ROUNDS = 10 };

static KEEP void touch(void) {
    size_t page = getpagesize();
    for (int round = 0; round < ROUNDS; round++) {
        volatile char *memory =
            mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (size_t i = 0; i < PAGES; i++) {
            memory[i * page] = 1; /* the line that faults */
        }
        munmap((void *)memory, PAGES * page);
    }
}

int main(void) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    TAU_START("touching");
    touch();
    TAU_STOP("touching");
    TAU_START("computing");
    work(100);
    TAU_STOP("computing");
    TAU_START("sleeping");
    usleep(100000);
    TAU_STOP("sleeping");
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld %d\n", usage.ru_minflt + usage.ru_majflt, dup(0));
    return 0;
}
