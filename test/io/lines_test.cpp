#include "yoke/io/lines.hpp"

#include <iterator>
#include <map>
#include <random>

#include "streams.hpp"

namespace yoke::test {
namespace {

using Counts = std::map<std::string, int>;

Counts count_words(const Strings& paths) {
  Counts counts;
  for (const std::string& passage : drain(read_passages(host_engine(), paths), string_of)) {
    std::istringstream words(passage);
    for (std::string word; words >> word;) ++counts[word];
  }
  return counts;
}

std::int64_t resident_file_kilobytes() {
  const std::string status = read_file("/proc/self/status");
  return std::stoll(status.substr(status.find("RssFile:") + 8));
}

TEST_CASE("lines do not depend on their ends or on the pieces") {
  std::mt19937 random(GENERATE(1, 2, 3));
  const std::string line_end = GENERATE("\n", "\r\n", "\r");
  Strings lines;
  for (int i = 0; i < 100; ++i) lines.emplace_back(random() % 40 / 2 * (random() % 3), "a \"#\0\xE9"[random() % 6]);
  lines.emplace_back("last");
  const TempDir folder;
  const std::string path = folder.write("data", fmt::format("\xEF\xBB\xBF{}", fmt::join(lines, line_end)));
  for (const std::size_t bytes : {1, 2, 3, 17, 64, 4096}) {
    const PieceSize size(bytes);
    CHECK(drain(read_lines(host_engine(), {path}), string_of) == lines);
  }
}

TEST_CASE("passages never cut a word") {
  const TempDir folder;
  std::string line;
  for (int i = 0; i < 5000; ++i) line += "one\vline ";
  const PieceSize size(GENERATE(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20'000));
  CHECK(count_words({folder.write("a", "ab\r\ncd\r\nab")}) == Counts{{"ab", 2}, {"cd", 1}});
  CHECK(count_words({folder.write("b", "\xEF\xBB\xBFgo go"), folder.path("b")}) == Counts{{"go", 4}});
  CHECK(count_words({folder.write("c", "d\xC3\xA0i d\xC3\xA0i \xE9")}) == Counts{{"d\xC3\xA0i", 2}, {"\xE9", 1}});
  CHECK(count_words({folder.write("d", line + std::string(9000, 'x'))}) ==
        Counts{{"one", 5000}, {"line", 5000}, {std::string(9000, 'x'), 1}});
  CHECK(count_words({folder.write("e", "")}).empty());
}

TEST_CASE("Alice has 26,449 words") {
  const auto path = reference_data("books/alice.txt");
  if (!path) return;
  const Counts counts = count_words({*path});
  CHECK(std::accumulate(counts.begin(), counts.end(), 0, [](int sum, auto& word) { return sum + word.second; }) ==
        26'449);
  CHECK(counts.size() == 5298);
  CHECK(counts.at("the") == 1507);
}

TEST_CASE("a user's format emits any number of records, and its faults get a place") {
  const auto parse = [](std::string_view line, auto& emit) {
    if (line == "bad") throw std::invalid_argument("no good");
    for (const char c : line) emit(Text(std::string(2, c)));
  };
  const TempDir folder;
  const PieceSize size(GENERATE(1, 1000));
  folder.write("part-1", "ab\n\nc");
  CHECK(drain(read_lines_as<Text>(host_engine(), {folder.path()}, parse), string_of) == Strings{"aa", "bb", "cc"});
  folder.write("part-2", "a\r\nbad\n");
  CHECK_THROWS_WITH(drain(read_lines_as<Text>(host_engine(), {folder.path()}, parse), string_of),
                    ContainsSubstring("part-2, line 2: no good"));
}

TEST_CASE("standard input is read once, and never looks empty") {
  const PipedInput input("a\nb\n");
  const Dataset<Text> lines = read_lines(host_engine(), {"-"});
  CHECK(drain(lines, string_of) == Strings{"a", "b"});
  CHECK_THROWS_WITH(drain(lines, string_of), ContainsSubstring("cache()"));
  CHECK_THROWS_WITH(drain(read_lines(host_engine(), {"-"}), string_of), ContainsSubstring("cache()"));
}

TEST_CASE("a missing file fails at the call") {
  const TempDir folder;
  CHECK_THROWS_AS(read_lines(host_engine(), {folder.path("absent")}), InputError);
}

TEST_CASE("finished pieces leave the resident set") {
  const TempDir folder;
  const std::string path = folder.write("data", joined(Strings(48'000, std::string(1000, 'a'))));
  const Dataset<Text> lines = read_lines(host_engine(), {path});
  const std::int64_t before = resident_file_kilobytes();
  std::int64_t most = 0;
  const auto stream = lines.source()->open();
  while (const Stream::Parse parse = stream->next()) {
    parse()();
    most = std::max(most, resident_file_kilobytes());
  }
  CHECK(most - before < 8 << 10);
}

}  // namespace
}  // namespace yoke::test
