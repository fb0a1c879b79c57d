// A user's program: a functor of its own and a bundled job, on the host and through OpenCL.

#include <cstdint>
#include <iostream>
#include <vector>
#include <yoke/jobs/kmeans.hpp>
#include <yoke/yoke.hpp>

namespace {

bool counts_multiples_of_three(const yoke::Engine& engine) {
  auto classify = [](auto ctx, auto number) {
    if (number % 3 == 0) {
      ctx.emit(0, 1);
    } else {
      ctx.emit(1, 1);
    }
  };
  const auto counts = engine.range(3000).map(classify).reduce_to_index(2, yoke::sum<std::int64_t>);
  return counts == std::vector<std::int64_t>{1000, 2000};
}

bool clusters_two_pairs(const yoke::Engine& engine) {
  const yoke::Matrix<double> points{{0, 0}, {0, 2}, {100, 0}, {100, 2}};
  return yoke::kmeans(engine.from(points), {.k = 2}).inertia == 4;
}

}  // namespace

int main() {
  for (const char* device : {"host", "cpu"}) {
    const yoke::Engine engine({.device = device});
    if (!counts_multiples_of_three(engine) || !clusters_two_pairs(engine)) {
      std::cerr << "wrong answer on " << device << '\n';
      return 1;
    }
  }
}
