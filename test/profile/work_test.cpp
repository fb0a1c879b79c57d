// Counts from the IR, against counts by hand.

#include "compiler/work.hpp"

#include "support/backends.hpp"
#include "yoke/yoke.hpp"

namespace yoke::test {
namespace {

/// Of a map over `arguments`, whose first is the dataset. With `samples`, the count may look at its records.
template <class Fold, class Functor, class... Arguments>
Work work_of(bool samples, std::int64_t keys, const Fold& fold, const Functor& functor, const Arguments&... arguments) {
  Stage stage;
  const detail::IndexEmits<Fold> emits(stage, keys, fold);
  const std::tuple bound{detail::bind(stage, arguments)...};
  detail::describe_map(stage, emits, functor, bound);
  const Records records = stage.source().read(0, stage.source().size());
  const Frame sample{0, samples ? records.count : 0, {const_cast<std::byte*>(records.rows.get())}};
  return count_work(trace(stage), stage, sample);
}

/// Each emit checks its key and adds, which is 2 operations, and loads and stores an 8-byte slot.
template <class Functor, class... Arguments>
Work work_of_sum(const Functor& functor, const Arguments&... arguments) {
  return work_of(false, 1, sum<std::int64_t>, functor, arguments...);
}

const Engine& engine() {
  static const Engine shared(host().options);
  return shared;
}

TEST_CASE("loops count by their bounds, and indexing is free", "[work]") {
  auto product = [](auto ctx, auto row, auto matrix) {
    auto total = ctx.var(0.0F);
    for (auto i : ctx.range(matrix.rows())) {
      for (auto j : ctx.range(row.size() / 2)) total = yoke::fma(row[2 * j + 1], matrix[i][j], total);
    }
    ctx.emit(yoke::cast<std::int64_t>(total));
  };
  const Work work = work_of_sum(product, engine().from(Matrix<float>(3, 20)), broadcast(Matrix<float>(7, 10)));
  CHECK(work.operations == 7 * 10 * 2 + 2);
  CHECK(work.double_operations == 0);
  CHECK(work.memory_bytes == 20 * 4);
  CHECK(work.cache_bytes == 7 * 10 * (4 + 4.0 / 16) + 16);

  auto triangle = [](auto ctx, auto x) {
    auto total = ctx.var(0.0);
    for (auto i : ctx.range(11)) {
      for ([[maybe_unused]] auto j : ctx.range(i)) total += x;
    }
    ctx.emit(yoke::cast<std::int64_t>(total));
  };
  const Work sums = work_of_sum(triangle, engine().from(std::vector{1.0}));
  CHECK(sums.operations == 55 + 2);
  CHECK(sums.double_operations == 55);
}

TEST_CASE("branches and loops of unknown length follow the conventions", "[work]") {
  const auto numbers = engine().from(std::vector{1.0});
  auto branch = [](auto ctx, auto x) {
    auto y = ctx.var(x);
    ctx.when(
        x < 0, [&] { y = yoke::exp(x); }, [&] { y = x * x + x; });
    ctx.emit(yoke::cast<std::int64_t>(y));
  };
  CHECK(work_of_sum(branch, numbers).double_operations == 1 + (10 + 2) / 2.0);

  auto halve_in = [](auto range) {
    return [range](auto ctx, auto x) {
      auto y = ctx.var(x);
      for ([[maybe_unused]] auto i : range(ctx)) {
        if (y < 1) break;
        y /= 2;
      }
      ctx.emit(yoke::cast<std::int64_t>(y));
    };
  };
  CHECK(work_of_sum(halve_in([](auto ctx) { return ctx.repeat(); }), numbers).double_operations == 4 * 2);
  CHECK(work_of_sum(halve_in([](auto ctx) { return ctx.range(100); }), numbers).double_operations == 50 * 2);
}

TEST_CASE("sparse rows count by their mean length, and a large broadcast comes from memory", "[work]") {
  const std::vector<int> pool(40);
  const std::vector<Row<int>> rows{{pool.data(), 10}, {pool.data() + 10, 30}};
  auto gather = [](auto ctx, auto row, auto table) {
    auto total = ctx.var(0.0);
    for (auto index : row) total += table[index];
    ctx.emit(yoke::cast<std::int64_t>(total));
  };
  const std::vector<double> small(1000);
  const std::vector<double> large(1'000'000);
  const auto made = engine().generate<Row<int>>(2, [&](auto, auto out) { std::ranges::copy(rows, out.begin()); });
  CHECK(work_of_sum(gather, made, broadcast(small)).double_operations == 4);
  CHECK(work_of_sum(gather, engine().from(rows), broadcast(small)).double_operations == 20);
  const Work sampled = work_of(true, 1, sum<std::int64_t>, gather, made, broadcast(small));
  CHECK(sampled.double_operations == 20);
  CHECK(sampled.memory_bytes == 16 + 20 * 4);

  const Work stored = work_of_sum(gather, made.cache(), broadcast(large));
  CHECK(stored.double_operations == 20);
  CHECK(stored.memory_bytes == 16 + 20 * (4 + 8));
}

TEST_CASE("k-means takes about 2dk operations, and next to none for its recheck", "[work]") {
  const auto [d, k] = GENERATE(table<int, int>({{16, 64}, {128, 1000}}));
  auto assign = [](auto ctx, auto point, auto centres) { ctx.emit(yoke::nearest(ctx, point, centres), point); };
  const Work work = work_of(false, k, sum_rows(d), assign, engine().from(Matrix<float>(1, d)),
                            broadcast(Centres(Matrix<double>(k, d))));
  // Each centre is also ranked by 4 comparisons; each column is centred, scaled, squared and summed.
  CHECK(work.operations == Approx(2 * d * k + 4 * k + 5 * d).epsilon(0.03));
  CHECK(work.double_operations < 0.05 * work.operations);
  CHECK(work.memory_bytes == 4 * d);
}

}  // namespace
}  // namespace yoke::test
