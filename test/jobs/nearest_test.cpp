#include <cmath>

#include "support/backends.hpp"
#include "yoke/yoke.hpp"

namespace yoke::test {
namespace {

/// Numbers on a coarse grid, so that ties are common.
template <class T>
Matrix<T> on_grid(std::int64_t rows, int columns, double offset, double step, std::uint64_t seed) {
  Matrix<T> numbers(rows, columns);
  std::uint64_t place = 0;
  for (T& x : numbers.values()) x = static_cast<T>(offset + step * static_cast<double>(random_bits(seed, ++place) % 9));
  return numbers;
}

template <class T>
int by_brute_force(const T* point, const Matrix<double>& centres) {
  std::vector<double> distances(centres.rows());
  for (std::int64_t c = 0; c < centres.rows(); ++c) {
    for (int j = 0; j < centres.columns(); ++j) distances[c] += (point[j] - centres[c][j]) * (point[j] - centres[c][j]);
  }
  return static_cast<int>(std::ranges::min_element(distances) - distances.begin());
}

template <class T>
void require_nearest(const Engine& engine, const Matrix<T>& points, const Matrix<double>& centres) {
  auto label = [](auto ctx, auto point, auto all) { return nearest(ctx, point, all); };
  std::vector<int> expected(points.rows());
  for (std::int64_t i = 0; i < points.rows(); ++i) expected[i] = by_brute_force(points[i].data(), centres);
  REQUIRE(engine.from(points).transform(label, broadcast(Centres(centres))).collect() == expected);
}

TEST_CASE("the host finds the nearest centre in every shape", "[nearest]") {
  const Engine engine({.device = "host"});
  for (const int columns : {1, 3, 8, 21, 1100}) {
    for (const int k : {1, 7, 9, 17, 49, 100}) {
      CAPTURE(columns, k);
      const std::int64_t rows = columns > 100 ? 70 : 333;
      const Matrix<double> centres = on_grid<double>(k, columns, 5, 0.37, k);
      require_nearest(engine, on_grid<float>(rows, columns, 5, 0.37, 0), centres);
      require_nearest(engine, on_grid<double>(rows, columns, 5, 0.37, 0), centres);
      require_nearest(engine, on_grid<int>(rows, columns, 3, 1, 0), centres);
    }
  }
}

TEST_CASE("float points find centres whose origin or scale is no float", "[nearest]") {
  const Backend backend = GENERATE(from_range(backends()));
  const Engine engine(backend.options);
  for (const auto& [offset, step] : {std::pair(0.0, 1.0), {1e9, 64}, {1e9 + 31, 1e-3}, {0, 1e-42}, {-3e38, 7e37}}) {
    CAPTURE(offset, step);
    require_nearest(engine, on_grid<float>(300, 5, offset, step, 1), on_grid<double>(12, 5, offset, step, 2));
  }
  require_nearest(engine, on_grid<float>(300, 5, 0, 1e37, 1), on_grid<double>(12, 5, -4e60, 1e60, 2));
  require_ran_on(backend, engine);
}

TEST_CASE("working ahead on the host suits any order of questions", "[nearest]") {
  const Engine engine({.device = "host"});
  const Matrix<float> points = on_grid<float>(40'000, 4, 0, 1, 3);
  const std::array centres{on_grid<double>(20, 4, 0, 1, 4), on_grid<double>(20, 4, 0, 1, 5)};
  // Runs of records ask about either set of centres, about their own copy of the row, or not at all.
  auto choice = [](std::int64_t record) { return random_bits(record / 11, record / 150) % 4; };
  auto ask = [&](HostContext auto ctx, Row<float> point, auto first, auto second) {
    auto reversed = ctx.array(4, 0.0F);
    std::ranges::reverse_copy(point, reversed.data());
    const auto how = choice(ctx.index());
    return how == 3 ? -1 : how == 2 ? nearest(ctx, reversed, first) : nearest(ctx, point, how == 0 ? first : second);
  };
  std::vector<int> expected(points.rows(), -1);
  for (std::int64_t i = 0; i < points.rows(); ++i) {
    std::vector<float> point(points[i].begin(), points[i].end());
    if (choice(i) == 2) std::ranges::reverse(point);
    if (choice(i) < 3) expected[i] = by_brute_force(point.data(), centres[choice(i) % 2]);
  }
  CHECK(engine.from(points).transform(ask, broadcast(Centres(centres[0])), broadcast(Centres(centres[1]))).collect() ==
        expected);
}

}  // namespace
}  // namespace yoke::test
