// Where delimited text is cut into pieces.

#include <tbb/task_arena.h>

#include <random>

#include "io/pieces.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace yoke::test {
namespace {

/// One character at a time, for commas, "#" comments and line feeds.
std::size_t by_state_machine(std::string_view text) {
  enum class At : std::uint8_t { RecordStart, CellStart, Plain, Quoted, AfterQuote, Comment };
  At at = At::RecordStart;
  std::size_t end = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool starts_cell = at == At::RecordStart || at == At::CellStart;
    if (at == At::Quoted) {
      if (c == '"') at = At::AfterQuote;
    } else if (c == '\n') {
      at = At::RecordStart;
      end = i + 1;
    } else if (at == At::Comment || (at == At::RecordStart && c == '#')) {
      at = At::Comment;
    } else if (c == '"' && (starts_cell || at == At::AfterQuote)) {
      at = At::Quoted;
    } else if (c != ' ' || !starts_cell) {
      at = c == ',' ? At::CellStart : At::Plain;
    }
  }
  return end;
}

std::string random_text(std::size_t size, std::string_view letters, std::mt19937& random) {
  std::string text(size, ' ');
  for (char& c : text) c = letters[random() % letters.size()];
  return text;
}

TEST_CASE("the whole records of any text are those that a state machine finds", "[boundaries]") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20'000; ++trial) {
    const std::string text = random_text(random() % (trial % 50 == 0 ? 900 : 30), "\"\"\",,\n\naa #", random);
    if (io::whole_records(text, ',') != by_state_machine(text)) FAIL(text);
  }
}

TEST_CASE("many threads cut the pieces that one does", "[boundaries]") {
  std::mt19937 random(2);
  const std::string text = random_text(200'000, GENERATE("\",,\n\naaaaaaaaaa", "aa,\n"), random);
  const TempDir folder;
  io::ByteSource source(folder.write("text.csv", text));
  REQUIRE(source.is_mapped());
  constexpr std::size_t bytes = 1000;
  const io::Part part = io::text_part(source, io::record_boundary(','), [](const io::Bytes& piece) {
    return io::Parsed{.records = {}, .lines = std::ssize(piece.view)};
  });
  std::vector<std::size_t> sizes;
  tbb::task_arena(8).execute([&] {
    for (bool ended = false; !ended;) {
      const io::Cut cut = part.cut(bytes);
      sizes.push_back(cut.parse().lines);
      ended = cut.ends_part;
    }
  });
  std::vector<std::size_t> expected;
  for (std::string_view rest = text; expected.empty() || !rest.empty(); rest.remove_prefix(expected.back())) {
    expected.push_back(rest.size() < bytes ? rest.size() : by_state_machine(rest.substr(0, bytes)));
  }
  CHECK(sizes == expected);
}

}  // namespace
}  // namespace yoke::test
