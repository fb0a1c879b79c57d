// Sorting and what rests on it, against std::stable_sort and nested loops.

#include <filesystem>
#include <map>

#include "shuffle/setups.hpp"
#include "support/files.hpp"

namespace yoke::test {
namespace {

struct Item {
  Text word;
  int place;
};

Dataset<Item> items(const Engine& engine, const std::vector<std::string>& words) {
  std::vector<Item> all;
  all.reserve(words.size());
  for (const std::string& word : words) all.push_back({word, static_cast<int>(all.size())});
  return engine.from(std::move(all));
}

std::vector<int> places_of(const Dataset<Item>& dataset) {
  std::vector<int> places;
  dataset.for_each([&](const Item& item) { places.push_back(item.place); });
  return places;
}

}  // namespace

TEST_CASE("sorting is stable, and top keeps its first records") {
  const std::int64_t memory = GENERATE(0, tiny_memory, 1 << 20);
  CAPTURE(memory);
  const Engine engine({.device = "host", .memory = memory});
  const std::vector<std::string> words = random_words(40'000, 9000, 6);
  std::vector<int> expected(words.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::stable_sort(expected,
                           [&](int a, int b) { return a % 3 != b % 3 ? a % 3 < b % 3 : words[a] > words[b]; });

  auto key = [](const Item& item) { return std::tuple(item.place % 3 - 1, descending(item.word)); };
  REQUIRE(places_of(items(engine, words).sort_by(key)) == expected);
  for (const int count : {0, 1, 100, 9000, 50'000}) {
    REQUIRE(places_of(items(engine, words).top(count, key)) ==
            std::vector(expected.begin(), expected.begin() + std::min(count, 40'000)));
  }
  REQUIRE((engine.statistics().spilled_bytes > 0) == (memory > 0));
}

TEST_CASE("keys sort wherever their first difference lies") {
  const Engine engine({.device = "host"});
  auto require_order = [&](int count, const auto& key) {
    std::vector<decltype(key(0))> keys;
    std::vector<std::int64_t> expected;
    for (std::int64_t i = 0; i < count; ++i) keys.push_back(key(expected.emplace_back(i)));
    std::ranges::stable_sort(expected, {}, [&](std::int64_t i) -> const auto& { return keys[i]; });
    REQUIRE((engine.range(count).sort_by(key).collect() == expected));
  };
  require_order(70'000, [](std::int64_t i) { return static_cast<std::int64_t>(random_bits(1, i)) >> i % 64; });
  require_order(70'000, [](std::int64_t i) { return std::array<std::int64_t, 4>{5, i % 2, -1, i * i % 1009}; });
  require_order(5000, [](std::int64_t i) { return std::pair(i % 3 == 0, static_cast<float>(i * i % 701) - 350.5F); });
  require_order(3000, [](std::int64_t i) { return std::string(random_bits(2, i) % 500, 'a'); });
  require_order(9000, [](std::int64_t i) { return std::string(i == 8000 ? 7 : 20, 'b') + std::to_string(i % 77); });
  require_order(9000, [](std::int64_t i) { return std::string(i < 5000 ? 9 : 9 + i % 3, 'a'); });
}

TEST_CASE("groups and joins hold together across the runs of a sort") {
  const Engine engine({.device = "host", .memory = GENERATE(0, 1 << 20)});
  using Pair = KeyValue<int, std::int64_t>;
  // One key fills several runs, and joins into more than a run may hold.
  auto pairs_of = [](int count, int hot, int spread) {
    std::vector<Pair> pairs;
    for (int i = 0; i < count; ++i) pairs.push_back({i % hot == 0 ? 700 : int(random_bits(count, i) % spread), i});
    return pairs;
  };
  auto groups_of = [](const std::vector<Pair>& pairs) {
    std::map<int, std::vector<std::int64_t>> groups;
    for (const auto& [key, value] : pairs) groups[key].push_back(value);
    return groups;
  };
  const std::vector<Pair> left = pairs_of(80'000, 2, 20'000);
  const std::vector<Pair> right = pairs_of(7000, 1000, 15'000);
  const auto left_groups = groups_of(left);
  auto right_groups = groups_of(right);
  CHECK(std::ranges::equal(group_by_key(engine.from(left)).collect(), left_groups, [](const auto& a, const auto& b) {
    return a.key == b.first && vector_of(a.value) == b.second;
  }));

  const auto joined = join(engine.from(left), engine.from(right)).collect();
  std::size_t count = 0;
  bool is_same = true;
  for (const auto& [key, values] : left_groups) {
    for (const auto& matches = right_groups[key]; const std::int64_t value : values) {
      for (const std::int64_t match : matches) {
        const auto& row = joined.at(count++);
        is_same = is_same && row.key == key && row.left == value && row.right == match;
      }
    }
  }
  CHECK((is_same && count == joined.size()));
}

TEST_CASE("numbers sort by value, with NaN last") {
  const Engine engine({.device = "host"});
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<double> numbers{1e-310, std::nan(""), -1, infinity, 0.0, -0.0, -infinity, 2.5, -1e-310};
  const std::vector<double> sorted = engine.from(numbers).sort_by([](double x) { return x; }).collect();
  REQUIRE(std::vector(sorted.begin(), sorted.end() - 1) ==
          std::vector<double>{-infinity, -1, -1e-310, 0, 0, 1e-310, 2.5, infinity});
  REQUIRE((!std::signbit(sorted[3]) && std::isnan(sorted.back())));
}

TEST_CASE("a join pairs every left record with every right one of its key") {
  const std::int64_t memory = GENERATE(0, tiny_memory);
  const Engine engine({.device = "host", .memory = memory});
  const std::vector<std::string> left = random_words(1500, 9000, 7);
  const std::vector<std::string> right = random_words(9000, 9000, 7);
  std::vector<std::tuple<std::string, int, int>> expected;
  for (int i = 0; i < std::ssize(left); ++i) {
    for (int j = 0; j < std::ssize(right); ++j) {
      if (left[i].size() > 2 && left[i] == right[j]) expected.emplace_back(left[i], i, j);
    }
  }
  std::ranges::sort(expected);

  auto keyed = [&](const std::vector<std::string>& words, int shortest) {
    auto by_word = [=](HostContext auto ctx, const Item& item) {
      if (item.word.size() >= shortest) ctx.emit(item.word, item.place);
    };
    return items(engine, words).map(by_word).pairs<Text, int>();
  };
  decltype(expected) found;
  join(keyed(left, 3), keyed(right, 0)).for_each([&](const auto& row) {
    found.emplace_back(string_of(row.key), row.left, row.right);
  });
  REQUIRE(expected.size() > 1000);
  REQUIRE(found == expected);
}

TEST_CASE("a partitioner deals records into datasets") {
  const Engine engine({.device = "host", .memory = GENERATE(0, tiny_memory)});
  const auto parts = engine.range(9000).partition(4, [](std::int64_t x) { return x % 3; });
  REQUIRE(parts[1].size() == 3000);
  REQUIRE(parts[2].collect(0, 3) == std::vector<std::int64_t>{2, 5, 8});
  REQUIRE(parts[3].size() == 0);
  REQUIRE_THROWS_AS(engine.range(9).partition(2, [](std::int64_t x) { return x; }), InputError);
}

TEST_CASE("spill files have no name, and damage to one is an error") {
  const TempDir folder;
  const Engine engine({.device = "host", .memory = tiny_memory, .spill_dir = folder.path()});
  const auto stored = engine.range(50'000).cache();
  REQUIRE(stored.collect(49'999, 1).front() == 49'999);
  REQUIRE(std::filesystem::is_empty(folder.path()));

  for (const auto& open : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    if (!std::filesystem::read_symlink(open, closed).string().starts_with(folder.path())) continue;
    REQUIRE(open.status().permissions() == (std::filesystem::perms::owner_read | std::filesystem::perms::owner_write));
    std::fstream(open.path(), std::ios::in | std::ios::out).seekp(100) << "damage";
  }
  REQUIRE_THROWS_WITH(stored.collect(), ContainsSubstring("did not come back"));
  REQUIRE_THROWS_AS(Engine({.spill_dir = folder.path("absent")}), UsageError);
}

TEST_CASE("datasets are written as text, CSV and NumPy") {
  const TempDir folder;
  const Engine engine({.device = "host"});
  auto written = [&](const auto& write) {
    OutputFile file(folder.path("out"));
    write(file);
    file.commit();
    return read_file(folder.path("out"));
  };
  const std::vector<std::string> words{"plain", "a,\"b\"", "=SUM(A1)", "-5", "two\nlines"};
  REQUIRE(written([&](OutputFile& file) {
            write_csv(file, items(engine, words), {"word", "place"});
          }) == "word,place\nplain,0\n\"a,\"\"b\"\"\",1\n'=SUM(A1),2\n-5,3\n\"two\nlines\",4\n");
  REQUIRE(written([&](OutputFile& file) { write_lines(file, engine.from(std::vector{0.1, -2.0})); }) == "0.1\n-2\n");

  const Matrix<float> rows{{1, 2}, {3, 4.5}};
  REQUIRE(written([&](OutputFile& file) { write_csv(file, engine.from(rows)); }) == "1,2\n3,4.5\n");
  written([&](OutputFile& file) { write_npy(file, engine.from(rows)); });
  REQUIRE(engine.read_dense<float>(folder.path("out")).collect() == rows);
}

}  // namespace yoke::test
