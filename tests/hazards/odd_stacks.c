/* Stacks that cannot be unwound to their root. */
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/hazards/work.h"

/* Counts down from its argument, with garbage in the frame register. It can be copied. */
void without_cfi(long steps);
extern const char without_cfi_end[];
__asm__(".text\n.globl without_cfi, without_cfi_end\n.type without_cfi, %function\nwithout_cfi:\n"
#ifdef __x86_64__
        "push %rbp\nmovabs $0xdead0000beef, %rbp\n1: dec %rdi\njnz 1b\npop %rbp\nret\n"
#else
        "mov x9, x29\nmov x29, 0xbeef\n1: subs x0, x0, 1\nb.ne 1b\nmov x29, x9\nret\n"
#endif
        "without_cfi_end:\n.size without_cfi, .-without_cfi");

static void call_for_100_ms(void (*function)(long)) {
    for (double end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + 100;
         clock_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
        function(1000000);
}

static void coroutine(void) {
    work(100);
    usleep(2000);
}

static KEEP int descend(int depth) {
    volatile int local = 0;
    if (depth) return descend(depth - 1) + local;
    work(100);
    return local;
}

int main(int argc, char **argv) {
    CASE("swapcontext") {
        static char stack[64 << 10];
        ucontext_t outer, inner;
        getcontext(&inner);
        inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
        inner.uc_link = &outer;
        makecontext(&inner, coroutine, 0);
        CHECK(swapcontext(&outer, &inner) == 0);
    }
    CASE("assembly") call_for_100_ms(without_cfi);
    CASE("generated") {
        size_t size = without_cfi_end - (const char *)without_cfi;
        char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(code != MAP_FAILED);
        memcpy(code, (const void *)without_cfi, size);
        __builtin___clear_cache(code, code + size);
        call_for_100_ms((void (*)(long))code);
    }
    CASE("deep") descend(10000);
    puts("done");
}
