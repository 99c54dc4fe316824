#include "mark.h"

/* These are also the mangled names of C++ types. */
OUT_OF_LINE void a(void) { MARK("a"); }
OUT_OF_LINE void f(void) { MARK("f"); }
OUT_OF_LINE void i(void) { MARK("i"); }

static OUT_OF_LINE void cloned(const char *label, int unused) {
    (void)unused;
    MARK(label);
}

static OUT_OF_LINE __attribute__((cold)) void rarely(void) { marks = 0; }

OUT_OF_LINE void split(int argc) {
    if (argc == 1) {
        rarely();
        MARK("split");
    }
    marks = marks + argc;
}

OUT_OF_LINE void __internal(void) { MARK("alias"); }
void public_name(void) __attribute__((weak, alias("__internal")));

int main(int argc, char **argv) {
    (void)argv;
    a();
    f();
    i();
    cloned("cloned", argc);
    split(argc);
    public_name();
    return 0;
}
