#include <string>

#include "mark.h"

namespace physics {
struct Grid {
    OUT_OF_LINE Grid() { MARK("constructor"); }
    OUT_OF_LINE int operator|(int) const { return MARK("operator"); }
    __attribute__((always_inline)) void step(int) { MARK("member"); }
};

template <class T> OUT_OF_LINE T twice(T value) { return MARK("template") + 2 * value; }

OUT_OF_LINE std::string title(const std::string &text) {
    MARK("string");
    return text;
}

INLINE void helper() { MARK("static"); }

namespace {
struct Hidden {
    __attribute__((always_inline)) void run() { MARK("anonymous"); }
};
} // namespace

OUT_OF_LINE void solve(int count) {
    auto first = [&]() OUT_OF_LINE { MARK("first_lambda") += count; };
    auto second = [&]() __attribute__((always_inline)) { MARK("second_lambda") += count; };
    first();
    second();
}
} // namespace physics

#define FIVE_TIMES(call) call, call, call, call, call

int main(int argc, char **) {
    using namespace physics;
    Grid grid;
    Hidden hidden;
    marks = (grid | argc) + twice<long>(argc) + title("").size();
    solve(argc);

    FIVE_TIMES((grid.step(0), grid.step(1), grid.step(2), grid.step(3)));
    helper();
    hidden.run();
    void (Grid::*volatile step)(int) = &Grid::step;
    void (Hidden::*volatile run)() = &Hidden::run;
    void (*volatile help)() = helper;
    (grid.*step)(0);
    (hidden.*run)();
    help();
}
