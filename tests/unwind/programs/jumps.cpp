// Control that leaves frames abruptly, and the start and end of a library.
#include <csetjmp>
#include <dlfcn.h>

namespace {

volatile int sink;
std::jmp_buf landing;

struct Guard {
    ~Guard() { sink = sink + 1; }
};

__attribute__((noinline)) void leave(bool by_throw) {
    if (!by_throw) std::longjmp(landing, 1);
    Guard guard;
    throw sink;
}

} // namespace

extern "C" void workload(int) {
    if (!setjmp(landing)) leave(false);
    try {
        leave(true);
    } catch (int) {
        if (void *library = dlopen("libresolv.so.2", RTLD_LAZY)) dlclose(library);
    }
}
