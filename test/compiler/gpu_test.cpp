// Each way in which the GPU shape maps and combines, against plain loops.

#include <numeric>

#include "support/backends.hpp"
#include "yoke/yoke.hpp"

namespace yoke::test {
namespace {

Backend in_groups_of(int group) {
  Backend backend = gpu_shape();
  backend.options.kernel.group = group;
  return backend;
}

bool has_kernel_with(const Engine& engine, const std::string& text) {
  return std::ranges::any_of(engine.kernels(),
                             [&](const std::string& source) { return source.find(text) != std::string::npos; });
}

/// Half of them are one key.
std::vector<int> skewed_keys(int count, int keys) {
  std::vector<int> all;
  for (int i = 0; i < count; ++i) all.push_back(random_bits(1, i) % 2 == 0 ? keys - 1 : int(random_bits(2, i) % keys));
  return all;
}

Matrix<float> small_integers(int rows, int columns, int seed) {
  Matrix<float> numbers(rows, columns);
  for (int i = 0; float& number : numbers.values()) number = float(random_bits(seed, i++) % 17) - 8;
  return numbers;
}

TEST_CASE("tables of every size take one emit or several from a record", "[gpu][oclgrind]") {
  const auto [keys, way] = GENERATE(std::pair(3, "OWN_TABLES 1"), std::pair(40, "LOCAL_TABLE 1"),
                                    std::pair(5000, "LOCAL_TABLE 1"), std::pair(60'000, "HAS_TABLE 1"));
  Backend backend = in_groups_of(keys == 40 ? 1 : 0);
  // Too little for all messages at once.
  if (keys == 5000) backend.options.device_memory = 1 << 20;
  const Engine engine(backend.options);
  const std::vector<int> records = skewed_keys(3001, keys);
  CAPTURE(keys);

  std::vector<std::int64_t> once(keys);
  std::vector<std::int64_t> several(keys);
  for (std::int64_t i = 0; const int key : records) {
    if (i % 5 != 0) once[key] += key + i;
    for (int j = 0; j < i % 7; ++j) several[(key + j) % keys] += i * j;
    if (i++ % 2 == 0) several[0] -= 1;
  }
  auto emit_once = [](auto ctx, auto key) {
    if (ctx.index() % 5 != 0) ctx.emit(key, key + ctx.index());
  };
  auto emit_several = [](auto ctx, auto key, auto count) {
    for (auto j : ctx.range(yoke::cast<int>(ctx.index() % 7))) ctx.emit((key + j) % count, ctx.index() * j);
    if (ctx.index() % 2 == 0) ctx.emit(0, -1);
  };
  CHECK(engine.from(records).map(emit_once).reduce_to_index(keys, sum<std::int64_t>) == once);
  CHECK(engine.from(records).map(emit_several, broadcast(int(keys))).reduce_to_index(keys, sum<std::int64_t>) ==
        several);
  CHECK(has_kernel_with(engine, way));
  require_ran_on(backend, engine);
  CHECK_THROWS_AS(engine.from(std::vector{0, keys}).map(emit_once).reduce_to_index(keys, sum<std::int64_t>),
                  InputError);
}

TEST_CASE("teams add up rows, from records and from arrays", "[gpu][oclgrind]") {
  const auto [columns, keys] = GENERATE(std::pair(19, 5), std::pair(70, 900));
  const Backend backend = gpu_shape();
  const Engine engine(backend.options);
  const Matrix<float> points = small_integers(1100, columns, 1);
  const std::vector<int> labels = skewed_keys(1100, keys);
  auto as_it_is = [](auto ctx, auto point, auto label) { ctx.emit(label, point); };
  auto doubled = [](auto ctx, auto point, auto label) {
    auto twice = ctx.array(point.size(), 0.0);
    yoke::add_scaled(twice, 2.0, point);
    ctx.emit(label, twice);
  };
  const RowSums plain = engine.from(points).map(as_it_is, engine.from(labels)).reduce_to_index(keys, sum_rows(columns));
  const RowSums scaled = engine.from(points).map(doubled, engine.from(labels)).reduce_to_index(keys, sum_rows(columns));

  Matrix<double> expected(keys, columns);
  std::vector<std::int64_t> counts(keys);
  for (int i = 0; i < points.rows(); ++i) {
    ++counts[labels[i]];
    for (int j = 0; j < columns; ++j) expected[labels[i]][j] += points[i][j];
  }
  CHECK(plain.counts == counts);
  CHECK(scaled.counts == counts);
  CHECK(std::ranges::equal(plain.sums.values(), expected.values()));
  CHECK(std::ranges::equal(scaled.sums.values(), expected.values(), [](double a, double b) { return a == 2 * b; }));
  CHECK_FALSE(has_kernel_with(engine, "TEAM 1\n"));
  require_ran_on(backend, engine);
}

TEST_CASE("a broadcast is read in tiles, also by a loop that runs past its rows", "[gpu][oclgrind]") {
  const auto [columns, rows] = GENERATE(std::pair(3, 270), std::pair(40, 75));
  const Backend backend = in_groups_of(32);
  const Engine engine(backend.options);
  const Matrix<float> points = small_integers(150, columns, 1);
  const Matrix<float> weights = small_integers(rows, columns, 2);
  auto score = [](auto ctx, auto point, auto matrix) {
    auto total = ctx.var(0.0F);
    for (auto row : ctx.range(-2, matrix.rows() + 3)) {
      if (row >= 0 && row < matrix.rows()) total += yoke::cast<float>(row % 3) * yoke::dot(point, matrix[row]);
    }
    return total;
  };
  std::vector<float> expected(points.rows());
  for (int i = 0; i < points.rows(); ++i) {
    for (int row = 0; row < rows; ++row) {
      expected[i] +=
          float(row % 3) * std::inner_product(points[i].begin(), points[i].end(), weights[row].begin(), 0.0F);
    }
  }
  CHECK(engine.from(points).transform(score, broadcast(weights)).collect() == expected);
  CHECK(has_kernel_with(engine, "STEP_LANES 4"));
  require_ran_on(backend, engine);
}

struct Totals {
  std::int64_t sum;
  int odd;

  bool operator==(const Totals&) const = default;
};

TEST_CASE("rows of very unequal length are shared", "[gpu][oclgrind]") {
  const Backend backend = in_groups_of(GENERATE(0, 4));
  const Engine engine(backend.options);
  std::vector<int> pool(6000);
  std::iota(pool.begin(), pool.end(), 0);
  std::vector<Row<int>> rows;
  for (const int length : {5000, 2049, 2048, 0, 33, 32}) rows.emplace_back(pool.data() + rows.size(), length);
  for (int i = 0; i < 300; ++i) rows.emplace_back(pool.data() + i, int(random_bits(3, i) % (i % 9 == 0 ? 200 : 9)));

  auto add_up = [](auto ctx, auto row) {
    auto total = ctx.var(ctx.index());
    auto odd = ctx.var(0);
    if (ctx.index() != 7) {
      for (auto i : ctx.range(1, row.size())) {
        total += row[i] * i;
        if (row[i] % 2 == 1) ++odd;
      }
    }
    return yoke::make<Totals>(total, odd);
  };
  auto polynomial = [](auto ctx, auto row) {
    auto value = ctx.var(0U);
    for (auto x : row) value += value * 30 + yoke::cast<unsigned>(x);
    return value;
  };
  const Engine on_host(host().options);
  CHECK(engine.from(rows).transform(polynomial).collect() == on_host.from(rows).transform(polynomial).collect());
  CHECK_FALSE(has_kernel_with(engine, "SHARES_ROWS 1"));
  CHECK(engine.from(rows).transform(add_up).collect() == on_host.from(rows).transform(add_up).collect());
  CHECK(has_kernel_with(engine, "SHARES_ROWS 1"));
  require_ran_on(backend, engine);
}

struct Order {
  std::uint8_t kind;
  bool paid;
  std::int16_t count;
  float price;
  double weight;
};

TEST_CASE("members of records that a test turns away are not loaded", "[gpu][oclgrind]") {
  const Backend backend = gpu_shape();
  const Engine engine(backend.options);
  std::vector<Order> orders;
  double expected = 0;
  for (int i = 0; i < 333; ++i) {
    orders.push_back({std::uint8_t(i % 3), i % 2 == 0, std::int16_t(i), float(i % 10), i * 0.5});
    if (i % 3 == 1) expected += i % 2 == 0 ? i * (i % 10) + i * 0.5 : 0;
  }
  auto worth = [](auto ctx, auto order) {
    const auto& [kind, paid, count, price, weight] = order;
    if (kind == 1) ctx.emit(yoke::select(paid, count * price + weight, 0.0));
  };
  CHECK(engine.from(orders).map(worth).reduce(sum<double>) == expected);
  const std::string source = engine.kernels().at(0);
  const std::size_t map = source.find("void map_record");
  const std::string before_test = source.substr(map, source.find('{', source.find("if (", map)) - map);
  CHECK_THAT(before_test, ContainsSubstring("AT(uchar, buffer2"));
  CHECK(before_test.find("buffer2") == before_test.rfind("buffer2"));
  require_ran_on(backend, engine);
}

TEST_CASE("float sums have the same bits at any split size", "[gpu]") {
  const int keys = GENERATE(3, 40, 60'000);
  auto sums_with = [&](std::int64_t split_records) {
    Backend backend = gpu_shape();
    backend.options.split_records = split_records;
    const Engine engine(backend.options);
    auto emit = [](auto ctx, auto x, auto count) { ctx.emit(x * x % count, 1 / (yoke::cast<double>(x) + 1)); };
    auto sums = engine.range(700'001).map(emit, broadcast(keys)).reduce_to_index(keys, sum<double>);
    require_ran_on(backend, engine);
    return sums;
  };
  CHECK(sums_with(1) == sums_with(1 << 20));
}

}  // namespace
}  // namespace yoke::test
