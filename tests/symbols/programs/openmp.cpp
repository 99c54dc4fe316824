#include "mark.h"

namespace physics {
template <class T> OUT_OF_LINE void kernel(const char *label) {
#pragma omp parallel num_threads(1)
    MARK(label) += sizeof(T);
}
} // namespace physics

extern "C" OUT_OF_LINE void compute(int count) {
    auto beside = [&] { marks = count; };
    beside();
#pragma omp parallel for num_threads(1)
    for (int i = 0; i < count; i++) MARK("loop");
#pragma omp parallel num_threads(1)
    {
#pragma omp task
        MARK("task");
    }
}

int main(int argc, char **) {
    compute(argc);
    physics::kernel<int>("int");
    physics::kernel<long>("long");
}
