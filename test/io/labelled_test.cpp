#include "yoke/io/labelled.hpp"

#include <random>

#include "streams.hpp"

namespace yoke::test {
namespace {

using Labels = LabelledInput::Labels;

/// In LIBSVM's notation.
std::string show_row(const LabelledRow& row) {
  std::string shown = string_of(row.label);
  const auto& [indices, values] = row.features;
  for (int i = 0; i < indices.size(); ++i) shown += fmt::format(" {}:{}", indices[i], values[i]);
  return shown;
}

Strings examples_of(const LabelledInput& input) {
  if (labelled_kind(input) != LabelledKind::Text) return drain(read_labelled_rows(host_engine(), input).rows, show_row);
  return drain(read_labelled_texts(host_engine(), input).texts,
               [](const LabelledText& row) { return string_of(row.label) + "=" + string_of(row.text); });
}

Strings examples_in(std::string_view text, LabelledInput input = {}) {
  const TempDir folder;
  input.paths = {folder.write("data", text)};
  return examples_of(input);
}

TEST_CASE("labelled input is told apart and read") {
  const auto [text, examples] = GENERATE(table<std::string, Strings>({
      {"0  1:1\t2:1 \n1\n1 2:4\n", {"0 1:1 2:1", "1", "1 2:4"}},
      {"-1 0:3\r\n+1 qid:3 9:1 2:.5 # remark\r\n", {"-1 0:3", "+1 2:0.5 9:1"}},
      {"1,0,0\n1,2,1\n", {"0 0:1", "1 0:1 1:2"}},
      {"id;x;y;kind\n1;0,5;2;\"a \"\"b\"\"\"\n2;1;0;c d\n", {"a \"b\" 0:0.5 1:2", "c d 0:1"}},
      {"1 2 cat\n3 4 dog\n", {"cat 0:1 1:2", "dog 0:3 1:4"}},
      {"5,cat\n6,dog\n", {"cat 0:5", "dog 0:6"}},
      {"x,y\n1,a\n2,b\n3,Total\n", {"a 0:1", "b 0:2"}},
      {"ham\t\"Hi, you\nspam\tWin 1,000\tnow\"\n\nham\t\n", {"ham=\"Hi, you", "spam=Win 1,000\tnow\"", "ham="}},
      {"label\ttext\n1\tgood film\n0\tbad\n", {"1=good film", "0=bad"}},
      {"Text,Label\n\"one,\n\"\"two\"\"\",a\n#three,b\n", {"a=one,\n\"two\"", "b=#three"}},
      {"id,class,body\n1,0,see you\n2,1,buy now\n", {"0=see you", "1=buy now"}},
      {"v1,v2,,\n0,see you,,\n1,buy now,x,\n", {"0=see you", "1=buy now"}},
      {"see you,ham\nbuy now,spam\n", {"ham=see you", "spam=buy now"}},
  }));
  CAPTURE(text);
  const PieceSize size(GENERATE(1, 1000));
  CHECK(examples_in(text) == examples);
}

TEST_CASE("random LIBSVM rows equal what was written, at any piece size") {
  std::mt19937 random(GENERATE(1, 2, 3));
  Strings rows;
  std::string text;
  for (int i = 0; i < 200; ++i) {
    rows.push_back(std::to_string(random() % 3));
    for (std::uint32_t index = random() % 3; random() % 8 != 0; index += 1 + (random() >> (8 + random() % 24))) {
      rows.back() +=
          fmt::format(" {}:{}", index, random() % 2 == 0 ? random() % 12 : std::normal_distribution<>()(random));
    }
    text += rows.back() + std::array{"\n", " \n", "\r\n", " # 1:2\n"}[random() % 4];
  }
  for (const std::size_t bytes : {1, 300, 100'000}) {
    const PieceSize size(bytes);
    CHECK(examples_in(text) == rows);
    CHECK_THROWS_WITH(examples_in((text + "1 1:2x\n").append(text)), ContainsSubstring("line 201, column 2"));
  }
}

TEST_CASE("a table's label is chosen, or found to be absent") {
  const TempDir folder;
  const std::string text = "Kind,x,y\na,1,2\n";
  const LabelledRows rows =
      read_labelled_rows(host_engine(), {.paths = {folder.write("data", text)}, .label_column = "kind"});
  CHECK(rows.names == Strings{"x", "y"});
  CHECK(rows.label_name == "Kind");
  CHECK(rows.feature_count == 2);
  CHECK(examples_in(text, {.paths = {}, .label_column = "1", .columns = {"y", "x"}}) == Strings{"a 0:2 1:1"});
  CHECK(examples_in("1,2\n", {.paths = {}, .labels = Labels::None}) == Strings{" 0:1 1:2"});

  const LabelledInput optional{.paths = {}, .labels = Labels::Optional, .feature_count = 2};
  CHECK(examples_in("1,11\n", optional) == Strings{" 0:1 1:11"});
  CHECK(examples_in("1,11,0\n", optional) == Strings{"0 0:1 1:11"});
  CHECK(examples_in("2:1\n", optional) == Strings{" 2:1"});
  CHECK(examples_in("1:1 2:1\n", optional) == Strings{" 1:1 2:1"});
}

TEST_CASE("texts to predict need no labels") {
  const LabelledInput optional{.paths = {}, .labels = Labels::Optional};
  CHECK(examples_in("hello, you\nwell, well\n", optional) == Strings{"=hello, you", "=well, well"});
  CHECK(examples_in("ham\thello\n", optional) == Strings{"ham=hello"});
  CHECK(examples_in("id,text\n1,hello you\n", optional) == Strings{"=hello you"});
  CHECK(examples_in("a,b,c\n1,2,x\n", {.paths = {}, .label_column = "b", .text_column = "C"}) == Strings{"2=x"});
}

TEST_CASE("a fault among examples is named") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"0 1:-3\n1 1:2\n", "line 1: feature 1 is negative, -3; use gaussian"},
      {"x,y,z\n1,2,-1\n3,-4,1\n", "line 3, column 2: -4 is negative; use gaussian"},
      {"1 1:2\n1,0 2:3\n", "line 2, column 1: '1,0' is several labels"},
      {"1 1:2\n2:3 4:5\n", "line 2, column 1: the label is missing"},
      {"1,2,a\n3,4,\n5,6,b\n", "line 2, column 3: the label is missing"},
      {"a\tone two\nthree\nb\tfour\n", "line 2: there is no tab"},
      {"text,label\none two,a\nthree,\n", "line 3, column 2: the label is missing"},
  }));
  CAPTURE(text);
  CHECK_THROWS_WITH(examples_in(text, {.paths = {}, .negative_mend = "use gaussian"}), ContainsSubstring(message));
}

TEST_CASE("telling the kind of standard input does not consume it") {
  const PipedInput input("x,y\n1,a\n");
  CHECK(labelled_kind({{"-"}}) == LabelledKind::Table);
  CHECK(examples_of({{"-"}}) == Strings{"a 0:1"});
}

TEST_CASE("the public examples have their published rows") {
  const auto folder = reference_data("");
  if (!folder) return;
  const auto examples = [&](const char* name) { return examples_of({{*folder + name}}); };
  CHECK(examples("sklearn/svmlight_classification.txt") ==
        Strings{"1.0 3:2.5 11:-5.2 16:1.5", "2.0 6:1 13:-3", "3.0 21:27", "4.0 2:12345678901.23456", "1.0", "2.0 3:0"});
  CHECK_THROWS_WITH(examples("sklearn/svmlight_multilabel.txt"), ContainsSubstring("multilabel"));
  CHECK(examples("libsvm/heart_scale").size() == 270);
  const Strings iris = examples("sklearn/iris.csv");
  CHECK(iris.size() == 150);
  CHECK(iris.back() == "2 0:5.9 1:3 2:5.1 3:1.8");
  CHECK(examples("sms").size() == 5572);
}

}  // namespace
}  // namespace yoke::test
