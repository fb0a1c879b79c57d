#include <tbb/global_control.h>

#include <random>

#include "io/limits.hpp"
#include "io/text.hpp"
#include "tables.hpp"

namespace yoke::test {
namespace {

using Names = std::vector<std::string>;

TEST_CASE("a table reads the same however it was saved") {
  const std::string text = GENERATE(
      as<std::string>{},  //
      "1.5,-2\n3,1004.25\n", "1.5,-2\r\n3,1004.25", "1.5,-2\r3,1004.25\r",
      "\xEF\xBB\xBF"
      "1.5,-2\n3,1004.25\n",
      "1.5\t-2\n3\t1004.25\n", "1.5|-2\n3|1004.25\n", "  1.5   -2 \n 3\t1004.25\n", "1.5, -2\n3 , 1004.25\n",
      "1.5,\t-2\n3,\t1004.25\n", "1.5;-2\n3;1004.25\n", "1,5;-2\n3;1004,25\n", "1,5\t-2\n3\t1004,25\n",
      "1,5 -2\n3 1004,25\n", "1,5;-2\n3;1.004,25\n", "1.5,-2\n3,\"1,004.25\"\n", "\"1,5\",-2\n3,\"1004,25\"\n",
      "+1.5,\u22122\n3e0,1.00425E+03\n", "\"1.5\",\"-2\"\n\"3\",\"1004.25\"\n", "1.5,-2,\n3,1004.25,\n",
      "x,y\n1.5,-2\n3,1004.25\n", "Survey, wave 2\n\nx,y\n1.5,-2\n3,1004.25\n", "Year,2024\nx,y\n1.5,-2\n3,1004.25\n",
      "sep=;\nx;y\n1,5;-2\n3;1004,25\n", "Report for 2024\n1.5 -2\n3 1004.25\n",
      "# it's \"odd\n\n1.5,-2\n,\n# a,\"b\n3,1004.25\n\n", "x,y\n1.5,-2\nx,y\n3,1004.25\n",
      "ann,1.5,-2\nRoom 101 east,3,1004.25\n", "1.5,\"a,\n\"\"b\"\"\",-2\n3,5\" disk,1004.25\n",
      "1.5,-2,\n3,1004.25,a remark\n", "2024-01-01 12:30,1.5,-2\n2024-01-02 12:45,3,1004.25\n",
      "10.0.0.1,1.5,-2\n192.168.100.101,3,1004.25\n", ",x,y\n7,1.5,-2\n4,3,1004.25\n", ",0,1\n0,1.5,-2\n1,3,1004.25\n",
      "CustomerID,x,y\n17,1.5,-2\nA9,3,1004.25\n", "#,x,y\n1,1.5,-2\n2,3,1004.25\n",
      "\"x\" \"y\"\n\"1\" 1.5 -2\n\"2\" 3 1004.25\n");
  CAPTURE(text);
  for (const std::size_t piece : {1, 7, 1000}) {
    CHECK(rows_of(read_content(text, {}, piece)) == Rows{{1.5, -2}, {3, 1004.25}});
  }
}

TEST_CASE("rows around the data are left out, and the header keeps its names") {
  const std::string text = GENERATE(as<std::string>{},                          //
                                    "x,y\n(cm),-\n1,2000\n3,4\n",               //
                                    "x y\n--- ---\n1 2000\n3 4\n",              //
                                    "size,size\nx,y\n1,2000\n3,4\n",            //
                                    "x;y\n1;2\u00A0000\n3;4\n",                 //
                                    "id,x,y\n1.0,1,2000\n2.0,3,4\n",            //
                                    "id,x,y\n1,1,2000\n2,3,4\nTotal,4,2004\n",  //
                                    "name,x,y\na,1,2000\nb,3,4\n\nSum,4,2004\n\n");
  CAPTURE(text);
  for (const std::size_t piece : {1, 1000}) {
    const Table table = read_content(text, {}, piece);
    CHECK(rows_of(table) == Rows{{1, 2000}, {3, 4}});
    CHECK(table.names == Names{"x", "y"});
  }
  CHECK(rows_of(read_content("sep=,\nx\n1\n3\n")) == Rows{{1}, {3}});
  CHECK(rows_of(read_content("Trial two\nx\n1\n3\n")) == Rows{{1}, {3}});
}

TEST_CASE("a row is a total only if it is labelled so and adds up") {
  CHECK_THAT(notes_of(read_content("a,1\nb,2\nTotal,3\n")), ContainsSubstring("skipped 1 total at line 3"));
  CHECK(rows_of(read_content("a,1\nb,2\nTotal,3\nc,4\nSum,7\n")) == Rows{{1}, {2}, {4}});
  CHECK(rows_of(read_content("a,1\nb,2\nc,3\n")).rows() == 3);
  CHECK(rows_of(read_content("a,1\nb,2\nTotal,4\n")).rows() == 3);
  CHECK(rows_of(read_content("a,1\nTotal,2\nc,3\n")).rows() == 3);
}

TEST_CASE("small tables of whole numbers keep their shape") {
  CHECK(rows_of(read_content("0\n2\n3\n10\n")) == Rows{{0}, {2}, {3}, {10}});
  CHECK(rows_of(read_content("1,1\n2,2\n")) == Rows{{1, 1}, {2, 2}});
  CHECK(rows_of(read_content("0,5\n1,6\n2,7\n")) == Rows{{0, 5}, {1, 6}, {2, 7}});
  CHECK(rows_of(read_content("index,paid\n7,5\n3,6\n")) == Rows{{7, 5}, {3, 6}});
  CHECK(rows_of(read_content("id\n7\n3\n")) == Rows{{7}, {3}});
  CHECK(rows_of(read_content("1700000001")) == Rows{{1700000001}});
}

TEST_CASE("a fault is named by its line and column") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"0,0\n1,nan\n9,9\n", "line 2, column 2: 'nan' is not a finite number"},
      {"1,2\n3,abc\n5,6\n", "line 2, column 2: 'abc' is not a number"},
      {"1,2\n3,abc\n", "line 2, column 2"},
      {"1,abc\n3,4\n5,6\n", "line 1, column 2"},
      {"NA,NA\n3,4\n5,6\n", "line 1, column 1"},
      {"x,y,z\n1,a,b\n3,4,5\n6,7,8\n", "line 2, column 2"},
      {"x,y\r\n\r\n1,2\r\n3,\r\n", "line 4, column 2: a value is missing"},
      {"1,2\n#N/A,4\n", "line 2, column 1"},
      {"1,2\n3,1e999\n", "line 2, column 2"},
      {"1,2\n3\n5,6\n", "line 2: 1 cell where the table has 2"},
      {"1,2\n3,4,5\n5,6\n", "line 2: 3 cells where the table has 2"},
      {"\"a\nb\",1\nc,2\nd,x\n", "line 4, column 2"},
      {"a,1\n\"b,2\nc,3\n", "line 2, column 1: a quote is opened"},
      {"a,1\n\"b,2\n\"c\",3\n", "line 2, column 1: a quote is opened"},
      {"a,1\n#2 b,2\n", "line 2, column 1: this may be a comment or a row"},
      {"\"1,234\",5\n\"2,345\",6\n", "line 1, column 1: the comma in '1,234'"},
      {"1,5;2,5\n3.5;4,5\n", "line 2, column 1: '3.5' does not fit the decimal mark"},
      {"x\n1,5\n2,5\n", "line 2: this may be two columns, or one"},
      {"1.200;700\n3.400;5\n", "line 1, column 1: the point in '1.200'"},
      {"x\nabout 1.5\n2\n3\n", "line 2, column 1: 'about 1.5' is not a number"},
      {"body mass\n15 kg\n2\n3\n", "line 2, column 1"},
      {"name,x,y\nann,unknown,unknown\nbob,1,2\ncy,3,4\n", "line 2, column 2: 'unknown' is not a number"},
      {"x,y\n$1.5,2\n-$3,4\n", "line 2, column 1: '$1.5' is not a plain number"},
      {"1;5 %\n3;7,5 %\n", "line 1, column 2: '5 %' is not a plain number"},
      {"[1, 2, 3]\n[4, 5, 6]\n", "line 1, column 1"},
      {"x,y\n", "no rows of numbers"},
      {"", "holds no numbers"},
      {{"\xFF\xFE"
        "1\0",
        4},
       "UTF-8"},
  }));
  CAPTURE(text);
  for (const std::size_t piece : {1, 1000})
    CHECK_THROWS_WITH(read_content(text, {}, piece), ContainsSubstring(message));
}

TEST_CASE("options settle what a file leaves open") {
  CHECK(rows_of(read_content("x\n1,5\n", {.paths = {}, .decimal = ','})) == Rows{{1.5}});
  CHECK(rows_of(read_content("x\n1,5\n", {.paths = {}, .format = "csv"})) == Rows{{1, 5}});
  CHECK(rows_of(read_content("\"1,234\",5\n", {.paths = {}, .decimal = '.'})) == Rows{{1234, 5}});
  CHECK(rows_of(read_content("1.200;5\n", {.paths = {}, .decimal = ','})) == Rows{{1200, 5}});
  CHECK(read_content("2020,2021\n1,5\n", {.paths = {}, .header = true}).names == Names{"2020", "2021"});
  CHECK_THROWS_WITH(read_content("a,b\n1,5\n", {.paths = {}, .header = false}), ContainsSubstring("line 1, column 1"));
  CHECK_THROWS_AS(read_content("1\n", {.paths = {}, .format = "xls"}), UsageError);
}

TEST_CASE("notes say what was left out") {
  const Table table = read_content("Trial\nid,name,x,y\n1,a,2,3\n\n# b\n2,c,4,5\n,Total,6,9\n");
  CHECK(table.names == Names{"x", "y"});
  for (const char* note :
       {"line 1: 'Trial'", "used columns 3-4", "column 1 'id' (an id)", "column 2 'name' (no numbers)",
        "1 empty row at line 4", "1 comment at line 5", "1 total at line 7"}) {
    CHECK_THAT(notes_of(table), ContainsSubstring(note));
  }
  CHECK(read_content("x,y\n2,2\n4,4\n").notes.lines().empty());
  CHECK_THAT(notes_of(read_content("0,1,2\n.5,.1,.3\n")), ContainsSubstring("--header"));
}

TEST_CASE("columns are chosen by name, number or range") {
  const auto choose = [](Names columns) {
    return read_content("id,Height,c,d\n1,2,3,4\n5,6,?,8\n", {.paths = {}, .columns = std::move(columns)});
  };
  CHECK(rows_of(choose({"4", "height"})) == Rows{{4, 2}, {8, 6}});
  CHECK(choose({"1-2", "4-"}).names == Names{"id", "Height", "d"});
  CHECK_THROWS_WITH(choose({"width"}), ContainsSubstring("it has 'id', 'Height'"));
  CHECK_THROWS_WITH(choose({"2-9"}), ContainsSubstring("has 4 columns"));
  CHECK_THROWS_AS(choose({"0"}), UsageError);
  CHECK_THROWS_AS(choose({"d", "4"}), UsageError);
  CHECK(rows_of(read_content("# x y\n1 2\n", {.paths = {}, .columns = {"y"}})) == Rows{{2}});
}

TEST_CASE("a column with a number anywhere is not text") {
  std::string text = "x,y\n";
  for (int row = 0; row < 30'000; ++row) text += "1,none\n";
  CHECK(rows_of(read_content(text)).columns() == 1);
  CHECK_THROWS_WITH(read_content(text + "1,2\n"), ContainsSubstring("line 2, column 2"));
}

TEST_CASE("input beyond a limit is refused") {
  CHECK_THROWS_WITH(read_content(std::string(io::max_columns, ',') + "1\n"), ContainsSubstring("limit of 1048576"));
  CHECK_THROWS_WITH(read_content(std::string(io::max_record_bytes + 1, '1')), ContainsSubstring("limit of 64 MiB"));
}

TEST_CASE("rows and the first fault do not depend on pieces or threads") {
  const int seed = GENERATE(range(0, 12));
  std::mt19937 random(seed);
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const std::string separator = pick({",", ";", "\t", " "});
  const std::string line_end = pick({"\n", "\r\n", "\r"});

  Rows expected(200, 2);
  std::string text = fmt::format("x{0}name{0}y{1}", separator, line_end);
  for (int row = 0; row < expected.rows(); ++row) {
    if (random() % 8 == 0) text += pick({"", "# a \"remark", "# a,\"b;\"c"}) + line_end;
    expected[row][0] = std::normal_distribution<>()(random);
    expected[row][1] = static_cast<int>(random() % 20'000 - 10'000) / 100.0;
    const char* name = pick({"a", "b\"c", "\"d,; \te\"", "\"f\n1,2\n# g\"", "\"\"\"h\"\"\r\n\"", "\"\""});
    text += fmt::format("{1}{0}{2}{0}{3}{4}", separator, expected[row][0], name, expected[row][1], line_end);
  }
  std::int64_t lines = 0;
  for (std::string_view rest = text; !rest.empty(); io::take_line(rest)) ++lines;
  std::string faulty = text;
  for (int row = 0; row < 50; ++row) faulty += fmt::format("1{0}a{0}bad{1}", separator, line_end);

  const tbb::global_control beyond_the_cores(tbb::global_control::max_allowed_parallelism, 4);
  const Engine engine({.device = "host", .threads = 1 + seed % 4});
  for (const std::size_t piece : {1, 2, 3, 17, 64, 251, 4096}) {
    CAPTURE(seed, piece);
    CHECK(rows_of(read_content(text, {}, piece, engine)) == expected);
    CHECK_THROWS_WITH(read_content(faulty, {}, piece, engine),
                      ContainsSubstring(fmt::format("line {}, column 3", lines + 1)));
  }
}

TEST_CASE("floats may be centred on the first row") {
  const std::string text = GENERATE("x,y\n1700000000,2\n1700000001,0\n", "0 1:1700000000 2:2\n0 1:1700000001\n");
  const Table table = read_content(text, {.paths = {}, .precision = Precision::CentredFloat});
  CHECK(rows_of<float>(table) == Matrix<float>{{0, 0}, {1, -2}});
  CHECK(table.origin == std::vector<double>{1700000000, 2});
  const TempDir folder;
  CHECK(host_engine().read_dense<float>(folder.write("data", text)).collect() == Matrix<float>{{1.7e9, 2}, {1.7e9, 0}});
}

TEST_CASE("Spark's points read alike from spaces and from LIBSVM") {
  const auto folder = reference_data("spark");
  if (!folder) return;
  const Rows rows = rows_of(read_cached({.paths = {*folder + "/kmeans_data.txt"}}));
  CHECK(rows.rows() == 6);
  CHECK(rows[5][2] == 9.2);
  CHECK(rows_of(read_cached({.paths = {*folder + "/sample_kmeans_data.txt"}})) == rows);
}

TEST_CASE("iris: a first line that is neither data nor names") {
  const auto path = reference_data("sklearn/iris.csv");
  if (!path) return;
  const Table table = read_cached({.paths = {*path}, .columns = {"1-4"}});
  CHECK(rows_of(table).rows() == 150);
  CHECK(rows_of(table).columns() == 4);
  CHECK(rows_of(table)[0][0] == 5.1);
  CHECK(table.names.empty());
}

}  // namespace
}  // namespace yoke::test
