// Maps whose output has no known size.

#include <numeric>

#include "shuffle/setups.hpp"

namespace yoke::test {
namespace {

struct Tagged {
  int tag;
  Text name;
  SparseRow<float> row;
};

}  // namespace

TEST_CASE("a map emits any number of records, in order") {
  const Backend setup = GENERATE(from_range(setups()));
  CAPTURE(setup);
  const Engine engine(setup.options);
  // A few records emit far more than any guess leaves room for.
  auto repeat = [](auto ctx, auto x) {
    for (auto i : ctx.range(yoke::select(x % 1000 == 999, 900, x % 4))) ctx.emit(x, i);
  };
  std::vector<std::pair<std::int64_t, std::int64_t>> expected;
  for (std::int64_t x = 0; x < 5000; ++x) {
    for (std::int64_t i = 0; i < (x % 1000 == 999 ? 900 : x % 4); ++i) expected.emplace_back(x, i);
  }
  REQUIRE(engine.range(5000).map(repeat).to_dataset<std::pair<std::int64_t, std::int64_t>>().collect() == expected);
  require_ran_as(setup, engine);
}

TEST_CASE("filter keeps order, and counters count each record once") {
  const Backend setup = GENERATE(from_range(setups()));
  CAPTURE(setup);
  const Engine engine(setup.options);
  const Counter dropped;
  auto keeps = [](auto /*ctx*/, auto x, auto divisor, auto dropped) {
    const auto is_kept = (x % divisor == 0) | (x > 9000);
    *dropped += yoke::select(is_kept, 0, 1);
    return is_kept;
  };
  std::vector<std::int64_t> expected(10'007);
  std::iota(expected.begin(), expected.end(), 0);
  std::erase_if(expected, [](std::int64_t x) { return x % 7 != 0 && x <= 9000; });
  REQUIRE(engine.range(10'007).filter(keeps, broadcast(7), dropped).collect() == expected);
  REQUIRE(dropped.value() == 10'007 - std::ssize(expected));
  require_ran_as(setup, engine);
}

TEST_CASE("a job that fails adds nothing to a counter") {
  const Engine engine({.device = "host"});
  const Counter seen;
  auto emit_own_key = [](auto ctx, auto x, auto seen) {
    ++*seen;
    ctx.emit(x, 1);
  };
  REQUIRE_THROWS_WITH(engine.range(9000).map(emit_own_key, seen).group_to_index<int>(8000),
                      ContainsSubstring("record 8000 emits the key 8000"));
  REQUIRE(seen.value() == 0);
}

TEST_CASE("text and sparse rows are built in a functor and copied out", "[oclgrind]") {
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  const Engine engine(backend.options);
  const std::vector<std::string> words = random_words(150, 100, 1);
  auto describe = [](auto ctx, auto word) {
    auto indices = ctx.array(40, 0);
    auto values = ctx.array(40, 0.0F);
    auto found = ctx.var(0);
    for (auto i : ctx.range(word.size())) {
      if (word[i] != 'a') continue;
      indices[found] = i;
      values[found++] = yoke::cast<float>(i) / 2;
    }
    const auto row = yoke::make<SparseRow<float>>(indices.slice(0, found), values.slice(0, found));
    return yoke::make<Tagged>(found, word.slice(yoke::min(word.size(), 1), word.size()), row);
  };
  const auto tagged = texts(engine, words).transform(describe).collect();
  REQUIRE(tagged.size() == words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto& [tag, name, row] = tagged[i];
    REQUIRE(tag == std::ranges::count(words[i], 'a'));
    REQUIRE(string_of(name) == words[i].substr(words[i].empty() ? 0 : 1));
    REQUIRE(row.indices.size() == tag);
    for (int j = 0; j < tag; ++j)
      REQUIRE((words[i][row.indices[j]] == 'a' && 2 * row.values[j] == float(row.indices[j])));
  }
  require_ran_on(backend, engine);
}

TEST_CASE("dense rows are filtered whole") {
  const Backend backend = GENERATE(from_range(backends()));
  const Engine engine(backend.options);
  Matrix<float> rows(300, 3);
  std::iota(rows.values().begin(), rows.values().end(), 0.0F);
  const Matrix<float> kept = engine.from(rows).filter([](auto, auto row) { return row[1] > 894; }).collect();
  REQUIRE(kept == Matrix<float>{{894, 895, 896}, {897, 898, 899}});
  require_ran_on(backend, engine);
}

TEST_CASE("a broadcast lookup finds the same keys on every device", "[oclgrind]") {
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  const Engine engine(backend.options);
  const std::vector<std::string> words = random_words(200, 120, 2);
  Lookup<Text> known;
  std::vector<std::string> in_order;
  for (const std::string& word : std::span(words).first(60)) {
    if (std::ranges::count(in_order, word) == 0) in_order.push_back(word);
    known.add(word);
  }
  auto find = [](auto ctx, auto word, auto known) {
    return yoke::select(yoke::equal(word, "a"), -2, known.find(ctx, word));
  };
  const std::vector<int> numbers = texts(engine, words).transform(find, broadcast(known)).collect();
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto place = std::ranges::find(in_order, words[i]);
    REQUIRE(numbers[i] == (words[i] == "a" ? -2 : place == in_order.end() ? -1 : place - in_order.begin()));
  }
  require_ran_on(backend, engine);
}

TEST_CASE("a host functor and a kernel share one pipeline") {
  const Engine engine(cpu_shape().options);
  auto spell = [](HostContext auto ctx, std::int64_t x) { ctx.emit(std::to_string(x * x)); };
  auto count_digits = [](auto ctx, auto text) { ctx.emit(text.size()); };
  REQUIRE(engine.range(100).map(spell).to_dataset<Text>().map(count_digits).reduce(sum<int>) ==
          4 + 2 * 6 + 3 * 22 + 4 * 68);
  REQUIRE(records_on(engine, "host") == 100);
  REQUIRE(records_on(engine, device_kind()) == 100);
}

TEST_CASE("an empty dataset passes through every operation") {
  const Backend backend = GENERATE(from_range(backends()));
  const Engine engine(backend.options);
  const auto mapped = engine.range(0).map([](auto ctx, auto x) { ctx.emit(x, x); });
  const auto pairs = mapped.pairs<std::int64_t, std::int64_t>();
  REQUIRE(mapped.reduce_by_key<std::int64_t>(sum<std::int64_t>).size() == 0);
  REQUIRE(mapped.group_to_index<std::int64_t>(3).collect()[2].size() == 0);
  REQUIRE(group_by_key(pairs).size() == 0);
  REQUIRE(join(pairs, pairs).size() == 0);
}

}  // namespace yoke::test
