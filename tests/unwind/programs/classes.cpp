// Templates, virtual calls, thunks, destructors and libstdc++.
#include <algorithm>
#include <functional>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

volatile long sink;

struct Named {
    virtual ~Named() = default;
    std::string name = "a name that is too long to be kept inline";
};

struct Shape {
    virtual ~Shape() = default;
    virtual long area(long scale) const = 0;
};

struct Square final : Named, Shape {
    alignas(64) long side = 3;
    long area(long scale) const override { return side * scale + name.size(); }
};

__attribute__((noinline)) long visit(const Shape &shape, const std::function<long(long)> &apply) {
    Square local;
    return apply(shape.area(sink & 3)) + local.area(2);
}

} // namespace

extern "C" void workload(int round) {
    std::map<int, std::string> names;
    std::vector<int> numbers;
    for (int i = 0; i < 5; i++) numbers.push_back((round + i) * 7 % 11);
    std::sort(numbers.begin(), numbers.end(), std::greater<int>());
    try {
        std::ostringstream out;
        out << numbers[0] << ' ' << 0.5 * round;
        names[round] = out.str();
        if (sink < 0) throw std::runtime_error(names[round]);
        sink = visit(Square(), [&](long x) { return x + names.count(x); });
    } catch (const std::exception &error) {
        sink = *error.what();
    }
}
