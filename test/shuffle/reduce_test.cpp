// Reducing and grouping by key, against std::map.

#include <map>

#include "shuffle/setups.hpp"

namespace yoke::test {
namespace {

struct Cell {
  std::int16_t row;
  float level;
};

struct Extremes {
  std::int64_t least;
  std::int64_t greatest;
};

}  // namespace

TEST_CASE("values are summed by text keys") {
  const Backend setup = GENERATE(from_range(setups()));
  CAPTURE(setup);
  const Engine engine(setup.options);
  const std::vector<std::string> words = random_words(20'000, 6000, 3);
  std::map<std::string, std::int64_t> expected;
  for (std::int64_t i = 0; i < std::ssize(words); ++i) expected[words[i]] += i;

  std::map<std::string, std::int64_t> found;
  texts(engine, words)
      .map([](auto ctx, auto word) { ctx.emit(word, ctx.index()); })
      .reduce_by_key<Text>(sum<std::int64_t>)
      .for_each([&](const auto& pair) { REQUIRE(found.emplace(string_of(pair.key), pair.value).second); });
  REQUIRE(found == expected);
  require_ran_as(setup, engine);
}

TEST_CASE("keys may be structs and tuples, and combiners the user's own", "[oclgrind]") {
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  const Engine engine(backend.options);
  auto place = [](auto ctx, auto x) {
    const auto level = yoke::cast<float>(x % 2) * yoke::select(x % 4 < 2, 1.0F, -1.0F);  // 0.0 and -0.0 are one key
    ctx.emit(std::tuple(yoke::make<Cell>(yoke::cast<std::int16_t>(x % 5), level), x % 3 == 0),
             yoke::make<Extremes>(x, x));
  };
  auto widen = combiner(Extremes{1000, -1}, [](auto a, auto b) {
    const auto& [least_a, greatest_a] = a;
    const auto& [least_b, greatest_b] = b;
    return yoke::make<Extremes>(yoke::min(least_a, least_b), yoke::max(greatest_a, greatest_b));
  });
  std::map<std::tuple<int, int, bool>, std::pair<std::int64_t, std::int64_t>> expected;
  for (int x = 0; x < 300; ++x) {
    expected.try_emplace({x % 5, x % 2 * (x % 4 < 2 ? 1 : -1), x % 3 == 0}, x, x).first->second.second = x;
  }
  decltype(expected) found;
  for (const auto& [key, value] : engine.range(300).map(place).reduce_by_key<std::tuple<Cell, bool>>(widen).collect()) {
    const auto& [cell, flag] = key;
    REQUIRE(found.try_emplace({cell.row, int(cell.level), flag}, value.least, value.greatest).second);
  }
  REQUIRE(found == expected);
  require_ran_on(backend, engine);
}

TEST_CASE("all NaNs are one key") {
  const Backend backend = GENERATE(from_range(backends()));
  const Engine engine(backend.options);
  const std::vector<double> keys{std::nan("1"), -std::nan(""), 2, std::nan("1")};
  const auto mapped = engine.from(keys).map([](auto ctx, auto key) { ctx.emit(key, 1); });
  REQUIRE(mapped.reduce_by_key<double>(sum<int>).size() == 2);
  REQUIRE(group_by_key(mapped.pairs<double, int>()).collect()[1].value.size() == 3);
  require_ran_on(backend, engine);
}

TEST_CASE("dense vectors serve as keys and as values") {
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  const Engine engine(backend.options);
  Matrix<int> rows(999, 3);
  for (int i = 0; i < 999; ++i) std::ranges::copy(std::array{i % 2, i % 3, i}, rows[i].begin());
  const auto sums = engine.from(rows)
                        .map([](auto ctx, auto row) { ctx.emit(row.slice(0, 2), row); })
                        .reduce_by_key<Row<int>>(sum_rows(3))
                        .sort_by([](const auto& pair) { return pair.key; })
                        .collect();
  REQUIRE(sums.size() == 6);
  REQUIRE(vector_of(sums[5].key) == std::vector{1, 2});
  REQUIRE(sums[5].value.count == 166);  // 5, 11 ... 995
  REQUIRE(vector_of(sums[5].value.sum) == std::vector<double>{166, 332, 166 * 500});
  require_ran_on(backend, engine);
}

TEST_CASE("float sums and the order of keys do not depend on threads, splits or the budget") {
  Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  // Each record emits many keys, so that a block has more than it indexes; key 0 is hot.
  auto scatter = [](auto ctx, auto x) {
    for (auto i : ctx.range(210)) {
      const auto key = yoke::select(i == 0, 0U, yoke::random_bits(x, i) % 150'000);
      ctx.emit(key, yoke::random_uniform(i, x));
    }
  };
  std::map<std::uint64_t, double> expected;
  for (int x = 0; x < 1000; ++x) {
    for (int i = 0; i < 210; ++i) expected[i == 0 ? 0 : random_bits(x, i) % 150'000] += random_uniform(i, x);
  }
  auto run = [&] {
    const Engine engine(backend.options);
    std::vector<std::pair<std::uint64_t, double>> sums;
    engine.range(1000).map(scatter).reduce_by_key<std::uint64_t>(sum<double>).for_each([&](const auto& pair) {
      sums.emplace_back(pair.key, pair.value);
    });
    require_ran_as(backend, engine);
    return sums;
  };
  const auto roomy = run();
  REQUIRE(roomy.size() == expected.size());
  REQUIRE(std::ranges::all_of(
      roomy, [&](const auto& pair) { return std::abs(pair.second / expected[pair.first] - 1) < 1e-12; }));
  backend.options.threads = 1;
  backend.options.split_records = 128;
  backend.options.memory = tiny_memory;
  REQUIRE((run() == roomy));
}

TEST_CASE("dense keys are grouped in the order of their emits") {
  const Backend setup = GENERATE(from_range(setups()));
  CAPTURE(setup);
  const Engine engine(setup.options);
  const std::vector<std::string> words = random_words(5000, 900, 4);
  std::vector<std::vector<std::string>> expected(1001);
  for (std::size_t i = 0; i < words.size(); ++i) expected[i * i % 997].push_back(words[i]);

  std::vector<std::vector<std::string>> found;
  texts(engine, words)
      .map([](auto ctx, auto word) { ctx.emit(ctx.index() * ctx.index() % 997, word); })
      .group_to_index<Text>(1001)
      .for_each(
          [&](Row<Text> group) { std::ranges::transform(group, std::back_inserter(found.emplace_back()), string_of); });
  REQUIRE(found == expected);
  require_ran_as(setup, engine);
}

TEST_CASE("a reduce sees all of a key's values, in order, on any device") {
  const Backend setup = GENERATE(from_range(setups()));
  CAPTURE(setup);
  const Engine engine(setup.options);
  const std::vector<std::string> words = random_words(4000, 700, 5);
  std::map<int, std::vector<std::string>> groups;
  for (int i = 0; i < std::ssize(words); ++i) groups[i % 37 - 9].push_back(words[i]);

  // Unlike a sum, this digest depends on the order.
  auto digest = [](auto ctx, auto group) {
    const auto& [key, values] = group;
    auto mixed = ctx.var(std::uint64_t{0});
    for (auto word : values) mixed = mixed * 31U + yoke::hash(word);
    return std::pair(key, mixed);
  };
  auto digests_of_groups = [&] {
    std::vector<std::pair<int, std::uint64_t>> digests;
    for (const auto& [key, values] : groups) {
      auto& mixed = digests.emplace_back(key, 0).second;
      for (const std::string& word : values) mixed = mixed * 31U + yoke::hash(Text(word));
    }
    return digests;
  };
  const auto pairs = texts(engine, words)
                         .map([](auto ctx, auto word) { ctx.emit(yoke::cast<int>(ctx.index() % 37 - 9), word); })
                         .pairs<int, Text>();
  REQUIRE(group_by_key(pairs).transform(digest).collect() == digests_of_groups());
  for (auto& [key, values] : groups) std::ranges::sort(values, std::greater());
  REQUIRE(group_by_key(pairs, [](Text word) { return descending(word); }).transform(digest).collect() ==
          digests_of_groups());
  require_ran_as(setup, engine);
}

TEST_CASE("one group larger than memory still finishes") {
  const Engine engine({.device = "host", .memory = 1 << 20});
  constexpr std::int64_t count = 2'300'000;  // past the size from which a buffer is a mapped file
  auto total = [](auto ctx, auto values) {
    for (auto value : values) ctx.emit(value);
  };
  const auto all_in_one = engine.range(count).map([](auto ctx, auto x) { ctx.emit(0, x); });
  REQUIRE(all_in_one.group_to_index<std::int64_t>(1).map(total).reduce(sum<std::int64_t>) == count * (count - 1) / 2);
  const auto groups = group_by_key(all_in_one.pairs<int, std::int64_t>()).collect();
  REQUIRE(groups.size() == 1);
  REQUIRE(std::ranges::equal(groups[0].value, std::views::iota(std::int64_t{0}, count)));
}

TEST_CASE("millions of keys that seldom repeat come out as they do from a small budget", "[reduce]") {
  constexpr std::int64_t keys = 2'500'000;
  auto sums_within = [](std::int64_t memory) {
    auto emit = [](auto ctx, auto i) { ctx.emit(i % std::int64_t{keys}, i); };
    const Engine engine({.device = "host", .memory = memory});
    return engine.range(keys + 1000).map(emit).reduce_by_key<std::int64_t>(sum<std::int64_t>).collect();
  };
  auto is_right = [](const auto& one) { return one.value == (one.key < 1000 ? 2 * one.key + keys : one.key); };
  const auto roomy = sums_within(4L << 30);
  CHECK(roomy.size() == keys);
  CHECK(std::ranges::all_of(roomy, is_right));
  CHECK(std::ranges::equal(roomy, sums_within(40 << 20), [](const auto& a, const auto& b) { return a.key == b.key; }));
}

}  // namespace yoke::test
