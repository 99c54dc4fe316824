/* Two threads each hold a simple lock for 100 ms, and then a nestable one. With -DTOOL, a library
 * that wraps omp_set_lock. */
#include <dlfcn.h>
#include <omp.h>

#include "tests/hazards/work.h"

#ifdef TOOL
void omp_set_lock(omp_lock_t *lock) {
    puts("seen");
    ((void (*)(omp_lock_t *))dlsym(RTLD_NEXT, "omp_set_lock"))(lock);
}
#else
#ifdef OLD_LAYOUT
__asm__(".symver omp_init_nest_lock, omp_init_nest_lock@OMP_1.0\n"
        ".symver omp_set_nest_lock, omp_set_nest_lock@OMP_1.0\n"
        ".symver omp_test_nest_lock, omp_test_nest_lock@OMP_1.0\n"
        ".symver omp_unset_nest_lock, omp_unset_nest_lock@OMP_1.0");
#endif

static KEEP void simple(omp_lock_t *lock) {
    omp_set_lock(lock);
    CHECK(!omp_test_lock(lock));
    usleep(100000);
    omp_unset_lock(lock);
}

static KEEP void nestable(omp_nest_lock_t *lock) {
    omp_set_nest_lock(lock);
    omp_set_nest_lock(lock);
    CHECK(omp_test_nest_lock(lock) == 3);
    usleep(100000);
    for (int i = 0; i < 3; i++) omp_unset_nest_lock(lock);
}

void plugin_run(double ms) {
    (void)ms;
    omp_lock_t lock;
    omp_nest_lock_t nest_lock;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
        simple(&lock);
#pragma omp barrier
        nestable(&nest_lock);
        NO_TAIL_CALL();
    }
}

int main(void) { plugin_run(0); }
#endif
