#include "yoke/io/csv.hpp"

#include <ctime>
#include <random>

#include "io/timestamp.hpp"
#include "streams.hpp"

namespace yoke::test {
namespace {

struct Sale {
  Text customer;
  double amount;
  Optional<std::int16_t> items;
};

std::string show_sale(const Sale& sale) {
  return fmt::format("{}|{}|{}", string_of(sale.customer), sale.amount,
                     sale.items.present ? fmt::to_string(sale.items.value) : "none");
}

Strings sales_in(std::string_view text, const Strings& columns = {"customer", "amount", "items"}) {
  const TempDir folder;
  return drain(read_csv<Sale>(host_engine(), {folder.write("data", text)}, columns), show_sale);
}

template <class T>
T value_in(const std::string& cell) {
  struct One {
    T value;
  };
  const TempDir folder;
  const CsvInput input{{folder.write("data", "x\n" + cell)}};
  return drain(read_csv<One>(host_engine(), input, {"x"}), [](const One& one) { return one.value; }).at(0);
}

TEST_CASE("records read the same however they were saved") {
  const std::string text =
      GENERATE(as<std::string>{}, "customer,amount,items\nAnn Lee,1004.5,2\nBo,-3,\n",
               "customer,amount,items\rAnn Lee,1004.5,2.0\rBo,-3",
               "\xEF\xBB\xBFItems;note;AMOUNT;Customer\r\n2;\"a;\nb\";1.004,5;Ann Lee\r\nNA;;-3;Bo\r\n",
               "Sales, by customer\n\ncustomer\tamount\titems\nAnn Lee\t1,004.5\t+2\n\t\t\nBo\t-3\t\n",
               "\"customer\",\"amount\",\"items\"\n\"Ann Lee\",\"1004.5\",\"2\"\n\"Bo\",\"-3\",\"\"\n",
               "customer | amount | items\nAnn Lee | 1004.5 | 2\n# remark\ncustomer | amount | items\nBo | -3 |\n",
               "customer amount items\n\"Ann Lee\" 1004.5 2\nBo -3 null\n");
  CAPTURE(text);
  const PieceSize size(GENERATE(1, 1000));
  CHECK(sales_in(text) == Strings{"Ann Lee|1004.5|2", "Bo|-3|none"});
}

TEST_CASE("plain rows and others may follow each other in any way") {
  struct Mixed {
    Text name;
    float share;
    int count;
    std::uint64_t id;
  };
  // As each is written, and as it is read.
  const std::vector<std::pair<std::string, std::string>> names{
      {"Ann", "Ann"},           {" Bo Li ", "Bo Li"}, {"\"a,b\"", "a,b"},   {"\"a\"\"b\"", "a\"b"}, {"", ""},
      {"5\" nail", "5\" nail"}, {" \"c\" ", "c"},     {"\"d\ne\"", "d\ne"}, {"\"\"", ""},           {"name", "name"}};
  const Strings line_ends{
      "\n", "\n", "\r\n", "\r", "\n,,,,\n", "\nname,note,share,count,id\n", ",\n", "\n\xEF\xBB\xBF"};
  std::mt19937 random(3);
  std::string text = "name,note,share,count,id\n";
  Strings expected;
  for (int i = 0; i < 5000; ++i) {
    const auto& [written, name] = names[i > 20 && random() % 3 == 0 ? random() % names.size() : 0];
    const std::string note(i % 1000 == 999 ? 9000 : random() % 9, 'n');
    const int count = static_cast<int>(random()) >> random() % 32;
    const std::uint64_t id = random_bits(1, i) >> random() % 64;
    text += fmt::format("{},{},{}.25,{},{}{}", written, note, i, count, id,
                        line_ends[i > 20 && i < 4999 ? random() % line_ends.size() : 0]);
    expected.push_back(fmt::format("{}|{}.25|{}|{}", name, i, count, id));
  }
  const PieceSize size(GENERATE(3000, 1 << 20));
  const TempDir folder;
  const auto rows = read_csv<Mixed>(host_engine(), {folder.write("data", text)}, {"name", "share", "count", "id"});
  CHECK(drain(rows, [](const Mixed& row) {
          return fmt::format("{}|{}|{}|{}", string_of(row.name), row.share, row.count, row.id);
        }) == expected);
}

TEST_CASE("columns are bound by number, with a header or without") {
  CHECK(sales_in("1.5,a,2\n3,b,4\n", {"2", "1", "3"}) == Strings{"a|1.5|2", "b|3|4"});
  CHECK(sales_in("x;y;z\n1,5;a;2\n", {"2", "1", "3"}) == Strings{"a|1.5|2"});
}

TEST_CASE("parts may order their columns differently, or have no header") {
  const TempDir folder;
  folder.write("part-1", "customer,amount,items\n");
  folder.write("part-2", "items,customer,amount\n1,a,2");
  folder.write("part-3", "b,3,4\n");
  CHECK(drain(read_csv<Sale>(host_engine(), Strings{folder.path()}, {"customer", "amount", "items"}), show_sale) ==
        Strings{"a|2|1", "b|3|4"});
}

TEST_CASE("random quoted texts equal what was written, at any piece size") {
  std::mt19937 random(GENERATE(1, 2, 3));
  std::string text = "amount,customer,items\n";
  Strings expected;
  for (int row = 0; row < 200; ++row) {
    std::string name;
    text += fmt::format("{},\"", row);
    while (random() % 6 != 0) {
      name += "ab ,;#\"\n\r"[random() % 9];
      text.append(name.back() == '"' ? 2 : 1, name.back());
    }
    text += "\",7\n";
    expected.push_back(fmt::format("{}|{}|7", name, row));
  }
  for (const std::size_t bytes : {1, 2, 3, 50, 100'000}) {
    const PieceSize size(bytes);
    CHECK(sales_in(text) == expected);
  }
}

TEST_CASE("values are checked against their types") {
  CHECK(value_in<std::uint64_t>("18446744073709551615") == UINT64_MAX);
  CHECK(value_in<std::int8_t>("-128") == -128);
  CHECK_THROWS_WITH(value_in<std::int8_t>("128"), ContainsSubstring("from -128 to 127"));
  CHECK_THROWS_WITH(value_in<unsigned>("-1"), ContainsSubstring("from 0 to 4294967295"));
  CHECK_THROWS_AS(value_in<std::int64_t>("1.23457E+11"), InputError);
  CHECK(value_in<float>("0.1") == 0.1F);
  CHECK_THROWS_WITH(value_in<float>("1e60"), ContainsSubstring("finite float"));
  CHECK_THROWS_AS(value_in<Optional<double>>("inf"), InputError);
  CHECK(value_in<bool>("TRUE"));
  CHECK_FALSE(value_in<bool>("no"));
  CHECK_THROWS_AS(value_in<bool>("2"), InputError);
  CHECK(value_in<Optional<Text>>("NA").present);
  CHECK(value_in<Timestamp>("1970-01-02").microseconds == 86'400'000'000);
  CHECK_THROWS_WITH(value_in<Timestamp>("01/02/2024"), ContainsSubstring("ISO 8601"));
}

TEST_CASE("timestamps agree with the C library") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 200; ++i) {
    const std::time_t seconds = static_cast<std::time_t>(random() % 20'000'000'000) - 10'000'000'000;
    std::array<char, 32> text{};
    std::strftime(text.data(), text.size(), i % 2 == 0 ? "%FT%T" : "%Y%m%dT%H%M%S", std::gmtime(&seconds));
    CHECK(io::parse_timestamp(text.data()) == seconds * 1'000'000);
  }
  for (const char* text : {"1970-01-01T00:30:00.25Z", "1970-01-01 02:00:00,2500009+01:30",
                           "1969-12-31T23:30:00.250 -0100", "1970/01/01 00:30:00.25 UTC"}) {
    CHECK(io::parse_timestamp(text) == 1'800'250'000);
  }
  for (const char* text : {"2023-02-29", "2024-13-01", "2024-0101", "2024-01-01T24:01", "2024-01-01T",
                           "2024-01-01 1:30", "2024-01-01T10:00 PM", "2024-01-01T10:00+", ""}) {
    CHECK_FALSE(io::parse_timestamp(text));
  }
}

TEST_CASE("a fault among records is named") {
  const auto [rows, message] = GENERATE(table<std::string, std::string>({
      {"\"a\nb\",1,2\nc,x,3\n", "line 4, column 2: 'x' is not a finite number"},
      {"a,,2\n", "line 2, column 2: a value is missing"},
      {"a,1,2.5\n", "line 2, column 3: '2.5' is not a whole number"},
      {"a,1,2\nLee, Ann,1,2\n", "line 3: 4 cells where the table has 3"},
      {"a,1,2,5\n", "line 2: 4 cells where the table has 3"},
      {"a,1,2\nb\n", "line 3: 1 cell where the table has 3"},
      {"a,1,2\n\"b,1,2\n", "line 3, column 1: a quote is opened"},
  }));
  const PieceSize size(GENERATE(1, 1000));
  CHECK_THROWS_WITH(sales_in("customer,amount,items\n" + rows), ContainsSubstring(message));
}

TEST_CASE("a column that is not there is named") {
  CHECK_THROWS_WITH(sales_in("customer;sum;items\na;1;2\n"),
                    ContainsSubstring("no column 'amount'; it has 'customer', 'sum'"));
  CHECK_THROWS_AS(sales_in("a,1,2\n", {"1", "2"}), UsageError);
}

}  // namespace
}  // namespace yoke::test
