#include "inlined.h"

/* Under --gc-sections its debug data moves to address 0, and covers the code that is kept. */
void discarded(void) {
    MARK("discarded");
    __asm__(".skip 16384");
    MARK("discarded");
}

INLINE void middle(int call_line) {
    for (volatile int once = 0; once < 1; once++) inner(__LINE__, call_line);
}

static OUT_OF_LINE void outer(void) {
    MARK("outer");
    middle(__LINE__);
}

int main(void) {
    outer();
    MARK("main");
    return 0;
}
