#include "setups.hpp"

namespace yoke::test {
namespace {

struct ScaledIndex {
  int index;
  double factor;
};

TEST_CASE("a gathered sum adds what a row of any length points to") {
  const Backend setup = GENERATE(from_range(setups()));
  CAPTURE(setup);
  const Engine engine(setup.options);
  std::mt19937 random(1);
  // Small integers add exactly in any order.
  std::vector<double> table(500);
  for (double& value : table) value = static_cast<double>(random() % 1000);
  std::vector<KeyValue<int, ScaledIndex>> links;
  std::vector<double> plain(120);
  std::vector<double> scaled(120);
  for (int row = 0; row < 120; ++row) {
    for (int i = 0; i < row * 7 % 120; ++i) {
      const ScaledIndex link{static_cast<int>(random() % 500), static_cast<double>(random() % 9)};
      links.push_back({row, link});
      plain[row] += table[link.index];
      scaled[row] += table[link.index] * link.factor;
    }
  }
  auto whole = [](auto ctx, auto link) {
    const auto& [row, value] = link;
    ctx.emit(row, value);
  };
  auto index_alone = [](auto ctx, auto link) {
    const auto& [row, value] = link;
    ctx.emit(row, field(value, &ScaledIndex::index));
  };
  auto sums_of = [&](const auto& rows) {
    auto add = [](auto ctx, auto row, auto table) { return gathered_sum(ctx, row, table); };
    return rows.transform(add, broadcast(table)).collect();
  };
  CHECK(sums_of(engine.from(links).map(whole).group_to_index<ScaledIndex>(120)) == scaled);
  CHECK(sums_of(engine.from(links).map(index_alone).group_to_index<int>(120)) == plain);
  CHECK(sums_of(engine.from(links).map(index_alone).group_to_index<std::int64_t>(120)) == plain);
  const std::vector<int> own{3, 3, 499, 0, 1};
  CHECK(sums_of(engine.from(std::vector<Row<int>>{{own.data(), 5}})) ==
        std::vector{2 * table[3] + table[499] + table[0] + table[1]});
  require_ran_on(setup, engine);
}

TEST_CASE("a hint sees only records of the dataset, and may point anywhere") {
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  const Engine engine(backend.options);
  std::vector<int> indices(1000);
  std::iota(indices.begin(), indices.end(), 0);
  static std::atomic<int> strangers;
  auto look_up = [](auto ctx, auto index, auto table) {
    prefetch_for_later<int>(ctx, table, [](int later) {
      strangers += later < 1 || later >= 900;
      return std::array{later, -later, later << 20};
    });
    return table[index];
  };
  CHECK(engine.from(indices).slice(0, 900).transform(look_up, broadcast(indices)).collect() ==
        std::vector(indices.begin(), indices.begin() + 900));
  CHECK(strangers == 0);
  require_ran_on(backend, engine);
}

TEST_CASE("a broadcast state shows every record the values from before the job") {
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  const Engine engine(backend.options);
  constexpr int count = 1000;
  const State<int> values(count, 1);
  auto add_mirror = [](auto ctx, auto i, auto own, auto all) {
    *own += cast<int>(i) * all[all.size() - 1 - i];
    ctx.emit(*own);
  };
  for (int round = 0; round < 2; ++round)
    engine.range(count).map(add_mirror, values, broadcast(values)).reduce(sum<int>);
  for (int i = 0; i < count; ++i) REQUIRE(values.values()[i] == 1 + i + i * (count - i));
  require_ran_on(backend, engine);
}

template <class V>
void require_grouped(std::int64_t keys) {
  const Engine engine(host().options);
  auto spread = [keys](auto ctx, auto i) { ctx.emit(keys - 1 - i % 50 * (keys / 50), cast<V>(i)); };
  std::int64_t key = 0;
  std::int64_t values = 0;
  engine.range(150).map(spread).template group_to_index<V>(keys).for_each([&](Row<V> row) {
    const std::int64_t i = (keys - 1 - key++) / (keys / 50);
    values += row.size();
    if (row.size() > 0) REQUIRE(vector_of(row) == std::vector{V(i), V(i + 50), V(i + 100)});
  });
  REQUIRE(values == 150);
}

TEST_CASE("groups keep values of any size apart from their keys") {
  require_grouped<std::uint8_t>(100'000);
  require_grouped<std::int16_t>(100'000);
  require_grouped<double>(50);
}

TEST_CASE("a drained dataset is read once, and what shares its records keeps them") {
  const Engine engine(host().options);
  constexpr std::int64_t count = 1 << 20;
  auto total = [](const Dataset<std::int64_t>& numbers) {
    return numbers.map([](auto ctx, auto x) { ctx.emit(x); }).reduce(sum<std::int64_t>);
  };
  constexpr std::int64_t expected = count * (count - 1) / 2;

  const auto alone = engine.range(count).cache().drain();
  CHECK(total(alone) == expected);
  CHECK_THROWS_AS(total(alone), UsageError);

  const auto kept = engine.range(count).cache();
  CHECK(total(Dataset(kept).drain()) == expected);
  CHECK(total(kept.slice(0, count).drain()) == expected);
  CHECK(total(kept) == expected);

  auto taken_from = engine.range(count).cache();
  const auto taken = taken_from.take(kept);
  const auto drained = std::move(taken_from).drain();
  CHECK(total(drained) == expected);
  CHECK(total(taken) == expected);

  const std::vector<std::int64_t> own = kept.collect();
  CHECK(total(engine.from(std::span(own)).cache().drain()) == expected);
  CHECK(own == kept.collect());
}

}  // namespace
}  // namespace yoke::test
