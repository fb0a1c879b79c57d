// What a functor can read, keep and emit.

#include <string>

#include "compiler/functors.hpp"

namespace yoke::test {
namespace {

enum class Side : std::uint8_t { Buy, Sell };

struct Trade {
  Side side;
  double price;
  bool settled;
  std::array<std::int16_t, 2> lots;

  bool operator==(const Trade&) const = default;
};

struct Summary {
  std::int64_t count;
  double highest;

  bool operator==(const Summary&) const = default;
};

struct Message {
  int author;
  Text text;
};

std::vector<Trade> trades() {
  std::vector<Trade> all;
  for (std::int16_t i = 0; i < 141; ++i) all.push_back({Side(i % 2), i * 0.5, i % 3 == 0, {i, 2}});
  return all;
}

/// Both shapes, and lanes even where Yoke would not choose them.
std::vector<Backend> with_forced_lanes() { return {cpu_shape(), cpu_shape(4, 2), gpu_shape()}; }

TEST_CASE("a job reads, builds and reduces the user's structs", "[data][oclgrind]") {
  auto summarise = [](auto ctx, auto trade) {
    const auto& [side, price, settled, lots] = trade;
    if (settled) ctx.emit(side, make<Summary>(lots[1], field(trade, &Trade::price)));
  };
  const auto merge = combiner(Summary{0, -1}, [](auto a, auto b) {
    auto& [count, highest] = a;
    count += field(b, &Summary::count);
    if (field(b, &Summary::highest) > highest) highest = field(b, &Summary::highest);
    return a;
  });
  auto job = [&](const Engine& engine) { return engine.from(trades()).map(summarise).reduce_to_index(3, merge); };
  CHECK(same_everywhere(job) == std::vector<Summary>{{48, 69}, {46, 67.5}, {0, -1}});
}

TEST_CASE("transform returns a changed copy of a struct", "[data]") {
  auto settle = [](auto, auto trade, auto rate) {
    auto& [side, price, settled, lots] = trade;
    if (side == Side::Sell) price *= field(rate, &Summary::highest);
    side = Side::Buy;
    settled = !settled;
    std::swap(lots[0], lots[1]);
    return trade;
  };
  auto job = [&](const Engine& engine) {
    return engine.from(trades()).transform(settle, broadcast(Summary{0, 4})).collect();
  };
  CHECK(same_everywhere(job)[5] == Trade{Side::Buy, 10, true, {2, 5}});
}

TEST_CASE("a new struct keeps its members' initialisers", "[data]") {
  struct Scale {
    int offset = 0;
    int factor = 10;
  };
  auto functor = [](auto, auto x) {
    const auto given = make<Scale>(x, 0);
    const decltype(given) fresh{};
    return field(fresh, &Scale::factor) * x + field(given, &Scale::factor);
  };
  CHECK(result_for(3, functor) == 30);
}

TEST_CASE("records hold text of any length", "[data]") {
  std::vector<std::string> texts{"", "the cat", "d\xC3\xA0i the", std::string(5000, 'x') + "the"};
  for (int i = 0; i < 137; ++i) texts.push_back(std::string(i % 9, ' ') + "th");
  std::vector<Message> messages;
  for (const std::string& text : texts) messages.push_back({static_cast<int>(messages.size()), text});

  auto starts_with = [](auto ctx, auto text, auto prefix) {
    if (text.size() < prefix.size()) return false;
    for (auto i : ctx.range(prefix.size())) {
      if (text[i] != prefix[i]) return false;
    }
    return true;
  };
  auto count = [&](auto ctx, auto message) {
    const auto& [author, text] = message;
    for (const auto& byte : text) ctx.emit(cast<std::uint8_t>(byte), 1);
    for (auto i : ctx.range(text.size())) {
      if (starts_with(ctx, text.slice(i, text.size()), ctx.var(Text("the")))) ctx.emit(256, author);
    }
  };
  auto job = [&](const Engine& engine) { return engine.from(messages).map(count).reduce_to_index(257, sum<int>); };
  const std::vector<int> counts = same_everywhere(job, with_forced_lanes());
  CHECK(counts['x'] == 5000);
  CHECK(counts[0xC3] == 1);
  CHECK(counts[256] == 1 + 2 + 3);
}

TEST_CASE("sparse rows gather from a broadcast", "[data][oclgrind]") {
  const std::vector<int> indices{0, 2, 3, 5};
  const std::vector<float> values{1, 2, 3, 4};
  std::vector<SparseRow<float>> rows;
  for (int i = 0; i < 141; ++i) rows.push_back({{indices.data(), i % 5}, {values.data(), i % 5}});
  auto product = [](auto ctx, auto row, auto weights) {
    const auto& [columns, numbers] = row;
    auto total = ctx.var(0.0);
    for (auto i : ctx.range(columns.size())) total += numbers[i] * weights[columns[i]];
    return total;
  };
  auto job = [&](const Engine& engine) {
    return engine.from(rows).transform(product, broadcast(std::vector<double>{1, 0, 10, 100, 0, 1000})).collect(0, 5);
  };
  CHECK(same_everywhere(job, with_forced_lanes()) == std::vector<double>{0, 1, 21, 321, 4321});
}

TEST_CASE("a record emits any number of pairs", "[data]") {
  auto divisors = [](auto ctx, auto x) {
    for (auto d : ctx.range(1, x + 1)) {
      if (x % d == 0) ctx.emit(d, x);
    }
  };
  auto job = [&](const Engine& engine) {
    const auto pairs = engine.from(integers()).map(divisors);
    return std::array{pairs.reduce_to_index(122, sum<int>), pairs.reduce_to_index(122, maximum<int>)};
  };
  const auto [sums, greatest] = same_everywhere(job);
  CHECK(sums[40] == 40 + 80 + 120);
  CHECK(greatest[50] == 100);
  CHECK(greatest[121] == std::numeric_limits<int>::min());
}

TEST_CASE("state lasts from job to job, and a failed job leaves it alone", "[data][oclgrind]") {
  auto step = [](auto ctx, auto x, auto position, auto state) {
    auto& [count, highest] = *state;
    if (x < 0) return;
    count += position;
    highest = yoke::max(highest * 2, x);
    ctx.emit(x / 100, highest);
  };
  auto job = [&](const Engine& engine) {
    const State<Summary> state(141, {7, 1});
    const auto pairs = engine.from(integers()).map(step, engine.range(141), state);
    CHECK(pairs.reduce_to_index(2, minimum<double>) == std::vector<double>{2, 100});
    CHECK(pairs.reduce_to_index(2, minimum<double>) == std::vector<double>{4, 200});
    return std::vector(state.values().begin(), state.values().end());
  };
  const auto states = same_everywhere(job);
  CHECK(states[0] == Summary{7, 1});
  CHECK(states[30] == Summary{67, 20});

  for (const Backend& backend : backends()) {
    const Engine engine(backend.options);
    const State<Summary> state(141, {7, 1});
    CHECK_THROWS_AS(engine.from(integers()).map(step, engine.range(141), state).reduce_to_index(1, minimum<double>),
                    InputError);
    CHECK(std::ranges::count(state.values(), Summary{7, 1}) == 141);
  }
}

TEST_CASE("local arrays and captured tables take any index", "[data][oclgrind]") {
  static constexpr std::array primes{2, 3, 5, 7, 11};
  auto sort = [](auto ctx, auto& cells) {
    for (auto i : ctx.range(1, cells.size())) {
      for (auto back : ctx.range(i)) {
        if (cells[i - back - 1] <= cells[i - back]) break;
        std::swap(cells[i - back - 1], cells[i - back]);
      }
    }
  };
  auto functor = [&](auto ctx, auto x) {
    auto cells = ctx.array(5, 0);
    auto seen = ctx.array(11, false);
    for (auto i : ctx.range(5)) cells[i] = yoke::abs(x) % ctx.array(primes)[(i + 20 + x) % 5];
    sort(ctx, cells);
    for (auto i : ctx.range(5)) seen[cells[i]] = true;
    return std::array{cells[0], cells[2], cells[4], cast<int>(seen[3]), cast<int>(seen[4])};
  };
  CHECK(result_for(58, functor) == std::array{0, 2, 3, 1, 0});
}

TEMPLATE_TEST_CASE("dense rows of any width and type reach their lanes", "[data]", std::int8_t, double) {
  const int columns = GENERATE(3, 19);
  Matrix<TestType> rows(141, columns);
  for (int i = 0; TestType & cell : rows.values()) cell = static_cast<TestType>(++i % 101 - 50);
  Matrix<int> weights(5, columns);
  std::iota(weights.values().begin(), weights.values().end(), 0);
  auto functor = [](auto ctx, auto row, auto weights) {
    auto total = ctx.var(0.0);
    for (auto c : ctx.range(weights.rows())) total = total * 2 + yoke::dot(row, weights[c]);
    return total + row[ctx.index() % row.size()];
  };
  auto job = [&](const Engine& engine) { return engine.from(rows).transform(functor, broadcast(weights)).collect(); };
  double first = rows[0][0];
  for (int i = 0; i < 5 * columns; ++i) first += rows[0][i % columns] * i * (16 >> i / columns);
  CHECK(same_everywhere(job, {cpu_shape(), cpu_shape(4, 1, 2)}).front() == first);
}

TEST_CASE("add_scaled gives the same bits everywhere", "[data]") {
  Matrix<double> rows(70, 11);
  for (int i = 0; double& cell : rows.values()) cell = 0.1 * ++i;
  auto functor = [](auto ctx, auto row) {
    auto sums = ctx.array(row.size(), 1.0);
    yoke::add_scaled(sums, row[0], row);
    return sums[1] + sums[10];
  };
  auto job = [&](const Engine& engine) { return engine.from(rows).transform(functor).collect(); };
  CHECK(same_everywhere(job).front() == (1 + rows[0][0] * rows[0][1]) + (1 + rows[0][0] * rows[0][10]));
}

TEST_CASE("empty datasets and broadcasts are no error", "[data]") {
  auto functor = [](auto ctx, auto x, auto bonuses) {
    for (const auto& bonus : bonuses) x += bonus;
    ctx.emit(0, x);
  };
  auto job = [&](const Engine& engine) {
    const auto none = broadcast(std::vector<int>());
    return std::pair(engine.from(std::vector<int>()).map(functor, none).reduce_to_index(1, sum<int>)[0],
                     engine.from(std::vector{5}).map(functor, none).reduce_to_index(1, sum<int>)[0]);
  };
  CHECK(same_everywhere(job) == std::pair(0, 5));
}

TEST_CASE("a key out of range is an error that names its record", "[data]") {
  const Engine engine(GENERATE(from_range(backends())).options);
  const std::int64_t key = GENERATE(std::int64_t{-1}, 4, std::int64_t{1} << 32);
  std::vector<std::int64_t> keys(5000, 3);
  keys[4321] = key;
  const auto pairs = engine.from(keys).map([](auto ctx, auto x) { ctx.emit(x, 1); });
  CHECK_THROWS_WITH(pairs.reduce_to_index(4, sum<int>),
                    ContainsSubstring("4321") && ContainsSubstring("key " + std::to_string(key)));
  CHECK(notices(engine) == "");
}

}  // namespace
}  // namespace yoke::test
