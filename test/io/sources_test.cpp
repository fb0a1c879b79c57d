#include <unistd.h>

#include <boost/iostreams/device/back_inserter.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filter/zstd.hpp>
#include <boost/iostreams/filtering_stream.hpp>
#include <numeric>

#include "io/decompressor.hpp"
#include "tables.hpp"

namespace yoke::test {
namespace {

namespace streams = boost::iostreams;

template <class Compressor>
std::string compress(const std::string& text) {
  std::string packed;
  streams::filtering_ostream stream(Compressor() | streams::back_inserter(packed));
  stream << text;
  stream.reset();
  return packed;
}

Rows counting_rows(int rows) {
  Rows matrix(rows, 2);
  std::iota(matrix.values().begin(), matrix.values().end(), 0);
  return matrix;
}

std::string counting_text(int rows) {
  std::string text;
  for (int row = 0; row < rows; ++row) text += fmt::format("{},{}\n", 2 * row, 2 * row + 1);
  return text;
}

TEST_CASE("compressed members read as one file") {
  const auto pack = GENERATE(&compress<streams::gzip_compressor>, &compress<streams::zstd_compressor>);
  const std::string text = counting_text(60'000);
  CHECK(rows_of(read_content(pack(text.substr(0, 100'001)) + pack(text.substr(100'001)))) == counting_rows(60'000));
}

TEST_CASE("compressed input that is cut short or damaged is refused") {
  const auto pack = GENERATE(&compress<streams::gzip_compressor>, &compress<streams::zstd_compressor>);
  const std::string packed = pack(counting_text(20));
  for (std::size_t size = 4; size < packed.size(); ++size) {
    CHECK_THROWS_WITH(read_content(packed.substr(0, size)), ContainsSubstring("cut short"));
  }
  CHECK_THROWS_WITH(read_content(packed + "1,2\n3,4\n"), ContainsSubstring("damaged"));
}

TEST_CASE("gzip members decode wherever their input is cut") {
  streams::gzip_params named;
  named.file_name = "numbers.csv";
  named.comment = "a comment";
  const std::string text = counting_text(300);
  std::string member;
  streams::filtering_ostream stream(streams::gzip_compressor(named) | streams::back_inserter(member));
  stream << text;
  stream.reset();
  // With an extra field, as bgzip writes.
  std::string extra = compress<streams::gzip_compressor>(text).insert(10, std::string("\6\0BC\2\0\0\0", 8));
  extra[3] = 4;
  const std::string expected = text + text + text;
  const std::string packed = member + extra + compress<streams::gzip_compressor>("") + member;

  for (std::size_t step = 1; step < 40; ++step) {
    const auto decompressor = io::Decompressor::for_data(packed);
    std::string decoded(4 * text.size(), ' ');
    std::span<char> output(decoded);
    for (std::size_t at = 0; at < packed.size(); at += step) {
      for (auto input = std::string_view(packed).substr(at, step); !input.empty();) {
        if (const char* cause = decompressor->decode(input, output)) FAIL(cause);
      }
    }
    CHECK(decompressor->is_complete());
    CHECK(decoded.substr(0, decoded.size() - output.size()) == expected);
  }

  member[member.size() - 6] ^= 1;
  CHECK_THROWS_WITH(read_content(member), ContainsSubstring("wrong checksum"));
}

TEST_CASE("a large file reports its progress to the end") {
  const TempDir folder;
  const std::string text = counting_text(400'000);
  std::vector<std::int64_t> steps;
  std::int64_t total = 0;
  const Table table = read_table(host_engine(), {.paths = {folder.write("data", text)}});
  const auto stream = std::get<Dataset<Dense<double>>>(table.rows).source()->open();
  while (const Stream::Parse parse = stream->next()) {
    const Stream::Piece piece = parse()();
    steps.push_back(piece.done);
    total = piece.total;
  }
  CHECK(rows_of(table) == counting_rows(400'000));
  CHECK(std::ranges::is_sorted(steps));
  CHECK(steps.back() == std::ssize(text));
  CHECK(total == std::ssize(text));
}

TEST_CASE("a folder is its parts in order") {
  const TempDir folder;
  folder.write("part-0", "");
  folder.write("part-1", "x,y\n");
  folder.write("part-2", "x,y\n0,1");
  folder.write("part-10.gz", compress<streams::gzip_compressor>("x,y\r\n2,3\r\n"));
  folder.write("part-11", "4,5\n");
  for (const char* name : {"_SUCCESS", ".hidden", "part-2.crc", "_temporary/part-3"}) folder.write(name, "9,9\n");
  CHECK(rows_of(read_cached({.paths = {folder.path()}})) == counting_rows(3));

  folder.write("part-12", "y,x\n7,6\n");
  CHECK_THROWS_WITH(read_cached({.paths = {folder.path()}}), ContainsSubstring("part-12, line 1, column 1"));
}

TEST_CASE("a pipe is read") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(write(ends[1], "0,1\n2,3\n", 8) == 8);
  close(ends[1]);
  CHECK(rows_of(read_cached({.paths = {fmt::format("/dev/fd/{}", ends[0])}})) == counting_rows(2));
  close(ends[0]);
}

TEST_CASE("an input that is not there is named") {
  const TempDir folder;
  CHECK_THROWS_WITH(read_cached({.paths = {folder.path("absent")}}), ContainsSubstring("absent: No such file"));
  CHECK_THROWS_WITH(read_cached({.paths = {folder.path()}}), ContainsSubstring("holds no data files"));
}

}  // namespace
}  // namespace yoke::test
