/* Functions for made-up traces to point into. It is never run. */
#define FUNCTION(name, value)                                                                      \
    int name(void) { return value; }

FUNCTION(start, 1)
FUNCTION(solve, 2)
FUNCTION(multiply, 3)
FUNCTION(exchange, 4)

static volatile int sink;

__attribute__((always_inline)) static inline void inlined(void) {
    __asm__ volatile(".globl in_inlined\nin_inlined:");
    sink = 1;
}

void host(void) {
    sink = 0;
    inlined();
}
