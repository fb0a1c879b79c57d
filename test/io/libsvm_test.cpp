#include "tables.hpp"

namespace yoke::test {
namespace {

TEST_CASE("LIBSVM reads as a dense table at any piece size") {
  for (std::size_t piece = 1; piece < 40; ++piece) {
    const Table table = read_content("# remark\n0  2:1\t1:3 \r\n1\n\n+1 qid:7 2:4 # remark", {}, piece);
    CHECK(rows_of(table) == Rows{{3, 1}, {0, 0}, {0, 4}});
  }
}

TEST_CASE("the features of a training table fix those of a later one") {
  const Table training = read_content("0 0:3\n1 2:3\n");
  CHECK(rows_of(training) == Rows{{3, 0, 0}, {0, 0, 3}});
  const TableInput later{.paths = {}, .features = training.features};
  CHECK(rows_of(read_content("1 1:2\n", later)) == Rows{{0, 2, 0}});
  CHECK_THROWS_WITH(read_content("1 3:2\n", later), ContainsSubstring("line 1: index 3 is outside"));
}

TEST_CASE("a LIBSVM fault is named by its line") {
  CHECK_THROWS_WITH(read_content("0 1:1\n1 1:2 2:x\n"), ContainsSubstring("line 2, column 3"));
  CHECK_THROWS_WITH(read_content("0 1:1\n1 1:2 1:3\n"), ContainsSubstring("line 2: index 1 occurs twice"));
  CHECK_THROWS_WITH(read_content("0 1:1\nend\n"), ContainsSubstring("line 2, column 1"));
  CHECK_THROWS_WITH(read_content("0 2000000000:1\n"), ContainsSubstring("limit"));
}

TEST_CASE("heart_scale has 270 rows of 13 features") {
  const auto path = reference_data("libsvm/heart_scale");
  if (!path) return;
  const Rows rows = rows_of(read_cached({.paths = {*path}}));
  CHECK(rows.rows() == 270);
  CHECK(rows.columns() == 13);
}

}  // namespace
}  // namespace yoke::test
