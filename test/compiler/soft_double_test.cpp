// Double precision on a device that has none.

#include <fmt/format.h>

#include <bit>
#include <random>
#include <regex>

#include "compiler/functors.hpp"
#include "yoke/jobs/kmeans.hpp"
#include "yoke/jobs/pagerank.hpp"

namespace yoke::test {
namespace {

using Operands = std::array<double, 3>;

Backend without_double(Backend backend) {
  backend.options.hide_double = true;
  return backend;
}

bool names_double(const Engine& engine) {
  REQUIRE(!engine.kernels().empty());
  return std::ranges::any_of(engine.kernels(), [](const std::string& source) {
    return std::regex_search(std::regex_replace(source, std::regex("//.*"), ""), std::regex("(\\b|_)double|fp64"));
  });
}

/// What `job` gives with double emulated, and on the host.
template <class Job>
auto emulated_and_native(const Job& job, const Backend& shape = gpu_shape()) {
  const Backend backend = without_double(shape);
  const Engine engine(backend.options);
  auto emulated = job(engine);
  require_ran_on(backend, engine);
  REQUIRE(!names_double(engine));
  return std::pair(std::move(emulated), job(Engine(host().options)));
}

std::vector<double> edge_values() {
  using Limits = std::numeric_limits<double>;
  std::vector<double> values{Limits::quiet_NaN(), -Limits::quiet_NaN()};
  for (const double centre : {0.0, 0x1p-1073, 0x1p-1022, 0x1p-537, 0x1p-150, 0x1p-126, 0x1p-53, 0.5, 1.0, 0x1.000001p0,
                              1.5, 2.5, 0x1p52, 0x1p53, 0x1.ffffffp127, 0x1p512, Limits::max()}) {
    for (const double value : {std::nextafter(centre, 0), centre, std::nextafter(centre, Limits::infinity())}) {
      values.insert(values.end(), {value, -value});
    }
  }
  return values;
}

/// Every pair of edge values, then random numbers. Short fractions make ties, near exponents make carries, and a third
/// operand near the product cancels in fma.
std::vector<Operands> hard_operands() {
  std::mt19937_64 random(1);
  std::vector<Operands> all;
  const std::vector<double> edges = edge_values();
  for (const double a : edges) {
    for (const double b : edges) {
      for (const double c : {-a * b, 0.0, -0.0}) all.push_back({a, b, c});
      for (int i = 0; i < 6; ++i) all.push_back({a, b, edges[random() % edges.size()]});
    }
  }
  auto near = [&](std::uint64_t exponent, std::uint64_t spread) {
    const std::uint64_t low = (std::uint64_t{1} << random() % 53) - 1;
    const std::uint64_t bits = random();
    const std::uint64_t shaped = std::array{bits, bits & ~low, bits | low, bits & low}[random() % 4];
    const std::uint64_t field = (exponent + random() % spread - spread / 2) % 2048;
    return std::bit_cast<double>(random() << 63 | field << 52 | shaped << 12 >> 12);
  };
  for (int i = 0; i < 400'000; ++i) {
    const std::uint64_t exponent = std::array{1023, 1023, 1050, 0, 500, 890, 1535, 2046}[random() % 8];
    const std::uint64_t spread = std::array{2, 8, 128, 2048}[random() % 4];
    const double a = near(exponent, spread);
    const double b = near(random() % 2 == 0 ? exponent : 1023, spread);
    const double third = near(std::bit_cast<std::uint64_t>(a * b) >> 52, 2 * spread);
    all.push_back({a, b, random() % 4 == 0 ? -a * b : third});
  }
  return all;
}

/// `functor` returns an array of doubles. Any NaN stands for any other.
template <class Record, class Functor>
void require_same_bits(const std::vector<Record>& records, const Functor& functor) {
  const auto [emulated, native] =
      emulated_and_native([&](const Engine& engine) { return engine.from(records).transform(functor).collect(); });
  REQUIRE(emulated.size() == records.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    for (std::size_t j = 0; j < native[i].size(); ++j) {
      const double given = emulated[i][j];
      const double right = native[i][j];
      if (std::bit_cast<std::uint64_t>(given) == std::bit_cast<std::uint64_t>(right)) continue;
      if (std::isnan(given) && std::isnan(right)) continue;
      FAIL(fmt::format("result {} of {} is {:a}, not {:a}", j, fmt::join(records[i], ", "), given, right));
    }
  }
}

TEST_CASE("emulated arithmetic gives the host's bits", "[soft-double]") {
  require_same_bits(hard_operands(), [](auto /*ctx*/, auto operands) {
    const auto& [a, b, c] = operands;
    return std::array{a + b,
                      a - b,
                      a * b,
                      a / b,
                      yoke::fma(a, b, c),
                      yoke::sqrt(a),
                      -a,
                      yoke::fabs(a),
                      yoke::floor(a),
                      yoke::ceil(a),
                      yoke::trunc(a),
                      yoke::round(a),
                      yoke::fmod(a, b),
                      yoke::copysign(a, b)};
  });
}

TEST_CASE("emulated comparisons and conversions from double give the host's bits", "[soft-double]") {
  require_same_bits(hard_operands(), [](auto /*ctx*/, auto operands) {
    const auto& [a, b, c] = operands;
    auto through = [](auto type, const auto& x) {
      using Limits = std::numeric_limits<decltype(type)>;
      const auto is_above_least = x >= static_cast<double>(Limits::min());
      const auto is_below_greatest = x < static_cast<double>(Limits::max());
      const auto fits = is_above_least & is_below_greatest;
      return cast<double>(cast<decltype(type)>(select(fits, x, 0.0)));
    };
    const auto tests = (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b) + 32 * (a != b) + 64 * !c;
    return std::array{cast<double>(tests),        cast<double>(cast<float>(a)), through(std::int8_t{}, a),
                      through(std::uint8_t{}, a), through(std::int16_t{}, a),   through(std::uint16_t{}, a),
                      through(std::int32_t{}, a), through(std::uint32_t{}, a),  through(std::int64_t{}, a),
                      through(std::uint64_t{}, a)};
  });
}

TEST_CASE("emulated conversions from integers give the host's bits", "[soft-double]") {
  std::mt19937_64 random(2);
  std::vector<std::array<std::uint64_t, 1>> integers{{0}, {~0ULL}, {1ULL << 63}};
  for (int i = 0; i < 50'000; ++i) integers.push_back({random() << random() % 16 >> random() % 64 | random() % 2});
  require_same_bits(integers, [](auto /*ctx*/, auto record) {
    const auto n = record[0];
    return std::array{cast<double>(n),
                      cast<double>(cast<std::int64_t>(n)),
                      cast<double>(cast<std::int64_t>(~n)),
                      cast<double>(cast<int>(n)),
                      cast<double>(cast<unsigned>(n)),
                      cast<double>(n % 2 == 0)};
  });
}

TEST_CASE("k-means runs without double, in both shapes", "[soft-double]") {
  const Backend shape = GENERATE(from_range(kernel_backends()));
  Matrix<double> points(3000, 3);
  for (int i = 0; double& cell : points.values()) cell = 1e6 + random_uniform(1, i++);
  const auto [emulated, native] = emulated_and_native(
      [&](const Engine& engine) { return kmeans(engine.from(points), {.k = 5, .max_iterations = 4}); }, shape);
  CHECK(emulated.labels.collect() == native.labels.collect());
  CHECK(emulated.inertia == Approx(native.inertia).epsilon(1e-8));
}

TEST_CASE("PageRank runs without double", "[soft-double]") {
  std::vector<Edge> edges;
  for (std::int64_t i = 0; i < 3000; ++i) edges.push_back({i % 211, i * i % 307});
  const auto [emulated, native] = emulated_and_native([&](const Engine& engine) {
    return pagerank(engine, engine.from(edges), {.max_iterations = 5}).ranks.collect();
  });
  REQUIRE(emulated.size() == native.size());
  for (std::size_t i = 0; i < native.size(); ++i) REQUIRE(emulated[i].value == Approx(native[i].value).epsilon(1e-12));
}

TEST_CASE("a math function that is not emulated is refused by name", "[soft-double]") {
  const auto job = on_integers([](auto /*ctx*/, auto x) { return yoke::exp(cast<double>(x)); });
  const Engine engine(without_double(gpu_shape()).options);
  CHECK_THROWS_AS(job(engine), TraceError);
  CHECK_THROWS_WITH(job(engine), ContainsSubstring("yoke::exp is not emulated"));
}

TEST_CASE("a job in float emits no double, even where the device has it", "[soft-double]") {
  const Backend backend = GENERATE(from_range(kernel_backends()));
  const Engine engine(backend.options);
  auto in_float = [](auto ctx, auto x) { ctx.emit(yoke::exp(cast<float>(x) * 0.1F) + 1e-30F); };
  CHECK(engine.from(integers()).map(in_float).reduce(minimum<float>) == Approx(std::exp(-2.0)));
  CHECK(!names_double(engine));
  engine.from(integers()).map(in_float).reduce(sum<float>);
  CHECK(names_double(engine));
}

}  // namespace
}  // namespace yoke::test
