#include <cmath>
#include <numeric>

#include "tables.hpp"
#include "yoke/io/output.hpp"

namespace yoke::test {
namespace {

using namespace std::string_view_literals;

std::string npy(std::string_view type, std::string_view shape, std::string_view items, bool fortran = false) {
  const std::string description =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, fortran ? "True" : "False", shape);
  return fmt::format("{}{}{}{}{}", "\x93NUMPY\1\0"sv, static_cast<char>(description.size()), '\0', description, items);
}

template <class T>
std::string save(const TempDir& folder, const std::string& name, const Matrix<T>& matrix) {
  OutputFile file(folder.path(name));
  write_npy(file, matrix);
  file.commit();
  return folder.path(name);
}

TEST_CASE("npy files read back in the precision they were written") {
  const TempDir folder;
  Matrix<float> floats(50'001, 3);
  std::iota(floats.values().begin(), floats.values().end(), 0.5F);
  const std::string path = save(folder, "floats", floats);
  CHECK(rows_of<float>(read_cached({.paths = {path}})) == floats);

  const Rows joined =
      rows_of(read_cached({.paths = {save(folder, "doubles", Rows{{0.1, 2, 3}}), path}, .columns = {"3", "1"}}));
  CHECK(joined.rows() == 50'002);
  CHECK(joined[0][1] == 0.1);
  CHECK(joined[50'001][0] == 150'002.5);
}

TEST_CASE("npy items of other types and orders are converted") {
  CHECK(rows_of(read_content(npy(">i2", "(2,)", "\xFF\xFE\1\0"sv))) == Rows{{-2}, {256}});
  CHECK(rows_of(read_content(npy("|b1", "(1, 2)", "\1\0"sv))) == Rows{{1, 0}});
  CHECK(rows_of(read_content(npy("<f2", "(1, 2)", "\0\xC1\1\0"sv))) == Rows{{-2.5, 0x1p-24}});
  CHECK(rows_of(read_content(npy("|u1", "(2, 3)", "\1\2\3\4\5\xFF", true))) == Rows{{1, 3, 5}, {2, 4, 255}});
}

TEST_CASE("a large array reads the same in either order and at any piece size") {
  Rows by_column(3, 4000);
  std::iota(by_column.values().begin(), by_column.values().end(), 1e10);
  Rows by_row(4000, 3);
  for (int i = 0; i < 12'000; ++i) by_row[i % 4000][i / 4000] = by_column.data()[i];
  const bool fortran = GENERATE(false, true);
  const Rows& stored = fortran ? by_column : by_row;
  const std::string file = npy("<f8", "(4000, 3)", {reinterpret_cast<const char*>(stored.data()), 96'000}, fortran);
  for (const std::size_t piece : {1, 1000, 1'000'000}) CHECK(rows_of(read_content(file, {}, piece)) == by_row);

  const Table centred = read_content(file, {.paths = {}, .columns = {"3", "1"}, .precision = Precision::CentredFloat});
  CHECK(centred.origin == std::vector{1e10 + 8000, 1e10});
  CHECK(rows_of<float>(centred)[3999][0] == 3999);
  CHECK_THROWS_WITH(read_content(file.substr(0, file.size() - 1)), ContainsSubstring("cut short"));
}

TEST_CASE("the first npy value that is not finite is named") {
  const TempDir folder;
  Rows values(40'000, 2);
  values[20'000][1] = NAN;
  values[39'000][1] = INFINITY;
  const std::string path = save(folder, "values", values);
  CHECK_THROWS_WITH(read_cached({.paths = {path}}), ContainsSubstring("row 20001, column 2: nan"));
  CHECK(rows_of(read_cached({.paths = {path}, .columns = {"1"}})) == Rows(40'000, 1));
}

TEST_CASE("an npy header is not believed") {
  CHECK_THROWS_WITH(read_content(npy("<f8", "(1000000000000, 4)", "12345678")), ContainsSubstring("cut short"));
  CHECK_THROWS_WITH(read_content(npy("<f8", "(9223372036854775807, 4)", "")), ContainsSubstring("damaged"));
  CHECK_THROWS_WITH(read_content(npy("|u1", "(1, 1)", "12")), ContainsSubstring("holds more"));
  CHECK_THROWS_WITH(read_content(npy("|u1", "(1, 1, 1)", "1")), ContainsSubstring("3 dimensions"));
  CHECK_THROWS_WITH(read_content(npy("<c8", "(1,)", "12345678")), ContainsSubstring("plain numbers"));
  const std::string sound = npy("|u1", "(1, 2)", "12");
  for (std::size_t size = 0; size < sound.size(); ++size)
    CHECK_THROWS_AS(read_content(sound.substr(0, size)), InputError);
}

}  // namespace
}  // namespace yoke::test
