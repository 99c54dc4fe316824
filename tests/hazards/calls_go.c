#include <signal.h>

#include "tests/hazards/work.h"

void Collect(void);

int main(int argc, char **argv) {
    static char stack[64 << 10];
    CASE("own-stack") sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    Collect();
    work(100);
    puts("done");
}
