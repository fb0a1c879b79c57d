#include "yoke/jobs/wordcount.hpp"

#include <map>
#include <random>

#include "support/backends.hpp"
#include "support/files.hpp"
#include "yoke/io/lines.hpp"

namespace yoke::test {
namespace {

using WordCounts = std::vector<std::pair<std::string, std::int64_t>>;

WordCounts count_file(const Engine& engine, const std::string& path) {
  WordCounts counts;
  wordcount(read_passages(engine, {path})).for_each([&](const WordCount& word) {
    counts.emplace_back(std::string_view(word.key), word.value);
  });
  return counts;
}

WordCounts serial_count(const std::string& text) {
  std::map<std::string, std::int64_t> counts;
  std::istringstream words(text);
  for (std::string word; words >> word;) ++counts[word];
  WordCounts sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), &WordCounts::value_type::second);
  return sorted;
}

}  // namespace

TEST_CASE("word count keeps bytes as they are") {
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  const Engine engine(backend.options);
  const TempDir folder;
  REQUIRE(count_file(engine, folder.write("a", "ab\r\ncd\r\nab")) == WordCounts{{"ab", 2}, {"cd", 1}});
  REQUIRE(count_file(engine, folder.write("b", "\xEF\xBB\xBFgo go")) == WordCounts{{"go", 2}});
  REQUIRE(count_file(engine, folder.write("c", "d\xC3\xA0i d\xC3\xA0i \xE9")) ==
          WordCounts{{"d\xC3\xA0i", 2}, {"\xE9", 1}});
  REQUIRE(count_file(engine, folder.write("d", "")).empty());
  if (const auto alice = reference_data("books/alice.txt")) {
    const WordCounts counts = count_file(engine, *alice);
    REQUIRE(counts.size() == 5298);
    REQUIRE(counts.front() == WordCounts::value_type{"the", 1507});
    REQUIRE(counts == serial_count(read_file(*alice)));
  }
  require_ran_on(backend, engine);
}

TEST_CASE("word count agrees with a serial version on random text, at any budget") {
  Backend backend = GENERATE(from_range(backends()));
  backend.options.memory = GENERATE(0, 100 << 10);
  CAPTURE(backend, backend.options.memory);
  std::mt19937 random(1);
  std::string text(2'300'000, ' ');
  for (char& byte : text) byte = "aaaabbbc\x85\xA0\x1F \t\n\v\f\r"[random() % (random() % 2 == 0 ? 17 : 4)];
  text.replace(5000, 9000, 9000, 'w');  // longer than a passage

  const Engine engine(backend.options);
  const TempDir folder;
  REQUIRE((count_file(engine, folder.write("text", text)) == serial_count(text)));
  REQUIRE((engine.statistics().spilled_bytes > 0) == (backend.options.memory > 0));
  require_ran_on(backend, engine);
}

}  // namespace yoke::test
