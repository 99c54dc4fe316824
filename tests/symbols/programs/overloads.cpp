#include "mark.h"

static OUT_OF_LINE void step(int) { MARK("int"); }
static OUT_OF_LINE void step(double) { MARK("double"); }
INLINE void step(char) { MARK("inlined"); }
INLINE void step(long) { MARK("both"); }

namespace {
struct Grid {
    OUT_OF_LINE void at() { MARK("member"); }
    OUT_OF_LINE void at() const { MARK("const"); }
};
} // namespace

int main(int argc, char **) {
    step(argc), step(1.0 * argc), step('a'), step(1L);
    void (*volatile copy)(long) = step;
    copy(1);
    Grid grid;
    grid.at(), static_cast<const Grid &>(grid).at();
}
