#include "bench/checks.hpp"
#include "yoke/yoke.hpp"

namespace yoke::bench {
namespace {

constexpr auto integer_arithmetic = [](auto /*ctx*/, auto i) {
  const auto bits = random_bits(1, i);
  const auto low = cast<int>(bits);
  const auto divisor = cast<int>(bits >> 50) + 1;
  const auto narrow = cast<std::int8_t>(bits) * cast<std::uint16_t>(bits >> 8) + popcount(bits);
  return std::array{bits / cast<std::uint64_t>(divisor), cast<std::uint64_t>(low / divisor ^ low % divisor),
                    cast<std::uint64_t>(low >> (divisor & 31)) + (bits << (divisor & 63)), cast<std::uint64_t>(narrow)};
};

/// The first of them differs from the second where a driver fuses on its own.
template <class T>
constexpr auto exact_arithmetic = [](auto /*ctx*/, auto i) {
  const auto x = 200 * random_uniform<T>(1, i) - 100;
  const auto y = random_uniform<T>(2, i);
  return std::array{x * y - x, yoke::fma(x, y, -x), yoke::floor(x) + yoke::round(x * y) * yoke::fabs(x),
                    yoke::min(x, y) + cast<T>(cast<int>(x)), cast<T>(random_bits(3, i))};
};

/// OpenCL lets these be a few bits off in float, but not in double.
template <class T>
constexpr auto division_and_root = [](auto /*ctx*/, auto i) {
  const auto x = 100 * random_uniform<T>(1, i);
  return std::array{random_uniform<T>(2, i) / x, yoke::sqrt(x)};
};

template <class T>
constexpr auto math_calls = [](auto /*ctx*/, auto i) {
  const auto x = 2 + random_uniform<T>(1, i);
  return std::array{yoke::exp(x), yoke::log(x), yoke::sin(x), yoke::pow(x, x), yoke::atan(x)};
};

constexpr auto control_flow = [](auto ctx, auto i) {
  auto n = ctx.var(cast<int>(i % 1000) + 1);
  auto marks = ctx.var(0);
  for (auto step : ctx.repeat()) {
    if (n == 1) break;
    if (step == 20) return -marks;
    n = select(n % 2 == 0, n / 2, 3 * n + 1);
    if (n % 4 != 0) continue;
    for (auto divisor : ctx.range(3, 6)) {
      if (n % divisor == 0) break;
      marks += divisor;
    }
  }
  return marks;
};

template <class Functor>
auto for_each_number(std::int64_t rows, Functor functor) {
  return [=](const Engine& engine) { return flatten(engine.range(rows).transform(functor).collect()); };
}

struct Reading {
  std::uint8_t sensor;
  float level;
  bool is_valid;
  std::int64_t time;
  std::array<std::int16_t, 3> axes;
};

std::vector<double> struct_records(const Engine& engine, std::int64_t rows) {
  std::vector<Reading> readings;
  for (std::int64_t i = 0; i < rows; ++i) {
    const auto axis = static_cast<std::int16_t>(i % 999);
    readings.push_back({static_cast<std::uint8_t>(i), static_cast<float>(i) / 4, i % 3 == 0, i << 20, {axis, -1, 2}});
  }
  auto correct = [](auto /*ctx*/, auto reading) {
    auto& [sensor, level, is_valid, time, axes] = reading;
    if (is_valid) level += cast<float>(sensor);
    time -= axes[0] * axes[2];
    axes[1] = axes[0];
    is_valid = !is_valid;
    return reading;
  };
  return flatten(engine.from(readings).transform(correct).collect());
}

std::vector<double> dense_records(const Engine& engine, std::int64_t rows) {
  auto commonest = [](auto ctx, auto row) {
    auto counts = ctx.array(16, 0);
    auto best = ctx.var(0);
    for (auto number : row) {
      const auto bin = cast<int>(number) + 8;
      counts[bin] += 1;
      best = select(counts[bin] > counts[best], bin, best);
    }
    return row[best % row.size()] + cast<float>(16 * best);
  };
  return flatten(engine.from(small_integers(rows, 7)).transform(commonest).collect());
}

std::vector<double> best_products(const Engine& engine, std::int64_t rows, const Matrix<float>& matrix) {
  auto best_product = [](auto ctx, auto row, auto others) {
    auto best = ctx.var(0.0F);
    auto total = ctx.var(0.0F);
    for (auto other : ctx.range(others.rows())) {
      const auto product = dot(row, others[other]);
      best = yoke::max(best, product + cast<float>(other));
      total += product;
    }
    return std::array{best, total};
  };
  const auto points = engine.from(small_integers(rows, matrix.columns()));
  return flatten(points.transform(best_product, broadcast(matrix)).collect());
}

std::vector<double> unequal_rows(const Engine& engine, std::int64_t rows) {
  const auto longest = static_cast<int>(std::min<std::int64_t>(rows, 20'000));
  const Matrix<float> values = small_integers(1, 2 * longest);
  std::vector<int> indices(longest);
  std::iota(indices.begin(), indices.end(), 0);
  std::vector<SparseRow<float>> sparse;
  for (std::int64_t i = 0; i < rows; ++i) {
    const auto length = static_cast<int>(i % (rows / 5 + 1) == 7 ? longest : i % 97 == 0 ? longest / 100 : i % 5);
    sparse.push_back({{indices.data() + longest - length, length}, {values.data() + i % longest, length}});
  }
  auto product = [](auto ctx, auto row, auto weights) {
    const auto& [columns, numbers] = row;
    auto total = ctx.var(0.0);
    for (auto j : ctx.range(columns.size())) total += numbers[j] * weights[0][columns[j]];
    return total;
  };
  return flatten(engine.from(sparse).transform(product, broadcast(values)).collect());
}

}  // namespace

Matrix<float> small_integers(std::int64_t rows, int columns) {
  Matrix<float> matrix(rows, columns);
  for (std::int64_t i = 0; float& cell : matrix.values()) cell = static_cast<float>(random_bits(rows, i++) % 16) - 8;
  return matrix;
}

std::vector<Check> functor_checks(std::int64_t rows) {
  return {
      {"integer arithmetic", for_each_number(rows, integer_arithmetic)},
      {"float arithmetic", for_each_number(rows, exact_arithmetic<float>)},
      {"float division and root", for_each_number(rows, division_and_root<float>), 1e-6},
      {"float math calls", for_each_number(rows, math_calls<float>), 1e-5},
      {"double arithmetic", for_each_number(rows, exact_arithmetic<double>)},
      {"double division and root", for_each_number(rows, division_and_root<double>)},
      {"double math calls", for_each_number(rows, math_calls<double>), 1e-14, true},
      {"control flow", for_each_number(rows, control_flow)},
      {"struct records", [=](const Engine& engine) { return struct_records(engine, rows); }},
      {"dense records", [=](const Engine& engine) { return dense_records(engine, rows); }},
      {"small broadcast", [=](const Engine& engine) { return best_products(engine, rows, small_integers(7, 3)); }},
      {"large broadcast",
       [=](const Engine& engine) { return best_products(engine, rows / 100 + 1, small_integers(601, 40)); }},
      {"unequal sparse rows", [=](const Engine& engine) { return unequal_rows(engine, rows); }},
  };
}

}  // namespace yoke::bench
