#include "yoke/jobs/bayes.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <random>

#include "support/backends.hpp"
#include "support/files.hpp"
#include "yoke/io/model_file.hpp"

namespace yoke::test {
namespace {

using Kind = BayesKind;
using Numbers = std::vector<double>;
using Words = std::vector<std::string>;
using Counts = std::map<std::pair<int, int>, std::int64_t>;

constexpr std::array kinds{Kind::Multinomial, Kind::Bernoulli, Kind::Complement, Kind::Gaussian};

struct Answer {
  std::string label;
  Numbers probabilities;
};

struct Bench : TempDir {
  explicit Bench(const EngineOptions& options = host().options) : engine(options) {}

  Dataset<LabelledRow> rows(const std::string& libsvm) {
    return read_labelled_rows(engine, input(libsvm, "libsvm")).rows;
  }
  Dataset<LabelledText> texts(const std::string& lines) {
    return read_labelled_texts(engine, input(lines, "text")).texts;
  }
  LabelledInput input(const std::string& content, const std::string& format) {
    return {{write(std::to_string(++files), content)}, format, LabelledInput::Labels::Optional};
  }
  Answer answer(const std::string& training, const std::string& row, const BayesOptions& options = {});

  Engine engine;
  int files = 0;
};

std::vector<Answer> answers(const auto& examples, const BayesModel& model) {
  std::vector<Answer> all;
  bayes_predict(examples, model, true).for_each([&](const BayesPrediction& prediction) {
    all.push_back(
        {model.classes.at(prediction.predicted), {prediction.probabilities.begin(), prediction.probabilities.end()}});
  });
  // Labels alone take another path.
  bayes_predict(examples, model).for_each([&, i = 0](const BayesPrediction& prediction) mutable {
    if (model.classes.at(prediction.predicted) != all.at(i++).label) FAIL("probabilities change label " << i);
  });
  return all;
}

Answer Bench::answer(const std::string& training, const std::string& row, const BayesOptions& options) {
  return answers(rows(row), bayes_train(rows(training), options)).at(0);
}

void check(const Answer& answer, const std::string& label, const Numbers& probabilities) {
  CHECK(answer.label == label);
  CHECK_THAT(answer.probabilities, Catch::Approx(probabilities).epsilon(0).margin(1e-9));
}

/// Dense rows, and the textbook's formulas on them.
struct Reference {
  std::vector<Numbers> rows;
  std::vector<int> labels;
  int classes;

  /// Of `term(row)`, over the rows whose label is accepted.
  double sum(const auto& accepts, const auto& term) const {
    double total = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) total += accepts(labels[i]) ? term(rows[i]) : 0;
    return total;
  }
  double mean(const auto& accepts, const auto& term) const {
    return sum(accepts, term) / sum(accepts, [](const Numbers&) { return 1.0; });
  }
  double variance(const auto& accepts, std::size_t j) const {
    const double centre = mean(accepts, [&](const Numbers& row) { return row[j]; });
    return mean(accepts, [&](const Numbers& row) { return (row[j] - centre) * (row[j] - centre); });
  }

  double score(const Numbers& x, int c, Kind kind, double alpha) const {
    const auto all = [](int) { return true; };
    const auto own = [&](int label) { return (label == c) != (kind == Kind::Complement); };
    const double count = sum(own, [](const Numbers&) { return 1.0; });
    const double total = sum(own, [](const Numbers& row) { return std::reduce(row.begin(), row.end()); });
    double largest = 0;
    for (std::size_t j = 0; kind == Kind::Gaussian && j < x.size(); ++j) largest = std::max(largest, variance(all, j));

    double score = kind == Kind::Complement ? 0 : std::log(count / double(rows.size()));
    for (std::size_t j = 0; j < x.size(); ++j) {
      const double amount = sum(own, [&](const Numbers& row) { return kind == Kind::Bernoulli ? row[j] > 0 : row[j]; });
      if (kind == Kind::Gaussian) {
        const double spread = variance(own, j) + 1e-9 * largest;
        score -= (std::log(spread) + std::pow(x[j] - amount / count, 2) / spread) / 2;
      } else if (kind == Kind::Bernoulli) {
        const double chance = (amount + alpha) / (count + 2 * alpha);
        score += std::log(x[j] > 0 ? chance : 1 - chance);
      } else {
        const double term = x[j] * std::log((amount + alpha) / (total + alpha * double(x.size())));
        score += kind == Kind::Complement ? -term : term;
      }
    }
    return score;
  }

  void check_answers(const std::vector<Answer>& found, Kind kind, double alpha) const {
    REQUIRE(found.size() == rows.size());
    for (std::size_t i = 0; i < rows.size(); i += rows.size() / 8) {
      Numbers odds(classes);
      for (int c = 0; c < classes; ++c) odds[c] = score(rows[i], c, kind, alpha);
      const auto best = std::ranges::max_element(odds);
      for (const double highest = *best; double& odd : odds) odd = std::exp(odd - highest);
      for (const double total = std::reduce(odds.begin(), odds.end()); double& odd : odds) odd /= total;
      CAPTURE(i);
      check(found[i], std::to_string(best - odds.begin()), odds);
    }
  }

  std::string libsvm() const {
    std::string lines;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      lines += std::to_string(labels[i]);
      for (std::size_t j = 0; j < rows[i].size(); ++j) {
        if (rows[i][j] != 0) lines += fmt::format(" {}:{}", j + 1, rows[i][j]);
      }
      lines += '\n';
    }
    return lines;
  }
};

/// Half of the values are zeros. The others are whole numbers of `unit`.
Reference random_examples(int rows, int features, int classes, double unit, unsigned seed) {
  std::mt19937 random(seed);
  Reference examples{{}, {}, classes};
  for (int i = 0; i < rows; ++i) {
    const int label = examples.labels.emplace_back(random() % classes);
    for (int j = 0; double& value : examples.rows.emplace_back(features)) {
      value = random() % 2 == 0 ? 0 : unit * double(1 + random() % (j % classes == label ? 4 : 3));
      ++j;
    }
  }
  return examples;
}

TEST_CASE("Bayes gets the small cases right", "[bayes]") {
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  Bench bench(backend.options);

  // Without smoothing.
  check(bench.answer("0 1:2\n1 2:2\n", "2:1\n", {.alpha = 0}), "1", {0, 1});
  check(bench.answer("0 1:2\n1 2:2\n", "1:0 2:1\n", {.alpha = 0}), "1", {0, 1});
  check(bench.answer("0 1:2\n1 2:2\n", "1:1 2:1\n", {.alpha = 0}), "0", {0.5, 0.5});
  check(bench.answer("0 1:2\n1 2:2\n1 2:1\n1\n", "1:1 2:1\n", {.alpha = 0}), "1", {0.25, 0.75});
  check(bench.answer("0 1:2\n1 2:2\n", "2:1\n", {Kind::Complement, 0}), "1", {0, 1});
  check(bench.answer("0 1:1 2:1\n1 2:1\n1\n", "2:1\n", {Kind::Bernoulli, 0}), "1", {0, 1});
  check(bench.answer("0 1:1 2:1\n1 2:1\n1 1:1\n", "1:1 2:5\n", {Kind::Bernoulli, 0}), "0", {2. / 3, 1. / 3});

  check(bench.answer("7 1:1\n7 2:1\n", "1:3\n"), "7", {1});
  check(bench.answer("-1 1:2\n+1 2:2\n", "1:1\n"), "-1", {0.75, 0.25});
  // Training alone says where the indices start and end.
  check(bench.answer("0 0:3\n1 1:3\n", "1 1:2\n"), "1", {1. / 17, 16. / 17});
  check(bench.answer("0 1:2\n1 2:6\n", "1:1\n"), "0", {6. / 7, 1. / 7});
  check(bench.answer("0 1:2\n1 2:6\n", "0:9 1:1 3:9\n"), "0", {6. / 7, 1. / 7});
  check(bench.answer("0 1:-1\n1 1:1\n", "1:-5\n", {Kind::Bernoulli}), "0", {2. / 3, 1. / 3});

  const BayesOptions gaussian{Kind::Gaussian};
  check(bench.answer("0 1:1\n0 1:1 2:2\n1 1:1 2:10\n1 1:1 2:12\n", "1:1 2:11\n", gaussian), "1", {0, 1});
  check(bench.answer("0 1:5\n1 1:5\n1 1:5\n", "1:6\n", gaussian), "1", {1. / 3, 2. / 3});
  // Means one apart and variances of 1, far from the origin.
  const std::string far = "0 1:1700000000\n0 1:1700000002\n1 1:1700000001\n1 1:1700000003\n";
  check(bench.answer(far, "1:1700000001\n", gaussian), "0", {1 / (1 + std::exp(-0.5)), 1 / (1 + std::exp(0.5))});
  check(bench.answer(far, "1\n", gaussian), "0", {1, 0});
  require_ran_on(backend, bench.engine);
}

TEST_CASE("Bayes gives the published answers", "[bayes]") {
  const auto data = reference_data("");
  if (!data) return;
  const Backend backend = GENERATE(from_range(backends()));
  CAPTURE(backend);
  const Engine engine(backend.options);
  auto read = [&](const std::string& name) { return read_labelled_rows(engine, {{*data + name}}).rows; };
  auto confusion = [&](const std::string& training, const std::string& test, const BayesOptions& options) {
    const BayesModel model = bayes_train(read(training), options);
    return bayes_confusion(bayes_predict(read(test), model), model);
  };

  CHECK(confusion("sklearn/iris.csv", "sklearn/iris.csv", {Kind::Gaussian}).correct == 150 - 6);
  CHECK(confusion("sklearn/iris.csv", "sklearn/iris.csv", {}).correct == 150 - 7);
  CHECK(confusion("sms/sms-train.svm", "sms/sms-test.svm", {}).counts ==
        Counts{{{0, 0}, 1203}, {{0, 1}, 5}, {{1, 0}, 11}, {{1, 1}, 174}});

  const BayesModel small = bayes_train(read("sklearn/svmlight_classification.txt"), {Kind::Bernoulli});
  CHECK(small.classes == Words{"1.0", "2.0", "3.0", "4.0"});
  CHECK(small.class_rows == std::vector<std::int64_t>{2, 2, 1, 1});
  CHECK(bayes_train(read("libsvm/heart_scale"), {Kind::Gaussian}).class_rows == std::vector<std::int64_t>{150, 120});
  require_ran_on(backend, engine);
  CHECK_THROWS_WITH(bayes_train(read("libsvm/heart_scale")), ContainsSubstring("gaussian"));
  CHECK_THROWS_WITH(bayes_train(read("sklearn/svmlight_multilabel.txt")), ContainsSubstring("multilabel"));
}

TEST_CASE("Bayes equals the textbook's formulas, from rows and from texts", "[bayes]") {
  const Backend backend = GENERATE(from_range(backends()));
  Bench bench(backend.options);
  Reference numbers = random_examples(300, 9, 3, 0.37, 1);
  for (Numbers& row : numbers.rows) row[4] += 100;  // never absent
  const Reference counts = random_examples(300, 9, 3, 1, 2);
  std::string lines;
  for (std::size_t i = 0; i < counts.rows.size(); ++i) {
    lines += fmt::format("{}\t", counts.labels[i]);
    for (int turn = 0; turn < 4; ++turn) {
      for (int j = 8; j >= 0; --j) lines += counts.rows[i][j] > turn ? fmt::format("{}{}, ", "wW"[turn % 2], j) : "";
    }
    lines += "a\n";
  }
  const auto rows = bench.rows(numbers.libsvm());
  const auto texts = bench.texts(lines);
  for (const Kind kind : kinds) {
    CAPTURE(backend, kind);
    numbers.check_answers(answers(rows, bayes_train(rows, {kind, 0.5})), kind, 0.5);
    counts.check_answers(answers(texts, bayes_train(texts, {kind, 2})), kind, 2);
  }
  require_ran_on(backend, bench.engine);
}

TEST_CASE_METHOD(Bench, "Bayes equals the textbook's formulas with many classes and features", "[bayes]") {
  const Reference examples = random_examples(48, 3000, 12, 0.5, 4);
  const auto all = rows(examples.libsvm());
  for (const Kind kind : {Kind::Multinomial, Kind::Bernoulli}) {
    const BayesModel model = bayes_train(all, {kind});
    REQUIRE(model.classes.size() == 12);
    examples.check_answers(answers(all, model), kind, 1);
  }
}

TEST_CASE("a Bayes model is the same at any budget, thread count and split size", "[bayes]") {
  const Reference examples = random_examples(40000, 12, 5, 0.1, 3);
  const std::string libsvm = examples.libsvm();
  const Kind kind = GENERATE(Kind::Multinomial, Kind::Gaussian);
  Bench roomy;
  const BayesModel expected = bayes_train(roomy.rows(libsvm), {kind});
  for (const int threads : {1, 3}) {
    Bench tight({.device = "host", .threads = threads, .memory = threads << 20, .split_records = 700 * threads});
    const BayesModel model = bayes_train(tight.rows(libsvm), {kind});
    CHECK(tight.engine.statistics().spilled_bytes > 0);
    CHECK(model.statistics == expected.statistics);
    CHECK(model.variances == expected.variances);
    if (kind == Kind::Multinomial) examples.check_answers(answers(tight.rows(libsvm), model), kind, 1);
  }
}

TEST_CASE("a Bayes model stores only the features that occur, where those are few", "[bayes]") {
  const Backend backend = GENERATE(from_range(backends()));
  Bench bench(backend.options);
  const std::string training = "0 0:2\n1 5:1 2147483647:5\n";
  const BayesModel model = bayes_train(bench.rows(training), {.alpha = 0x1p-31});
  CHECK(model.indices == std::vector{0, 5, 2147483647});
  CHECK(model.feature_count == std::int64_t{1} << 31);
  // Smoothing adds 1 to each class's total.
  check(answers(bench.rows("77:1\n"), model).at(0), "0", {0.7, 0.3});
  check(bench.answer(training, "3:1 5:1 2147483647:5\n", {Kind::Gaussian}), "1", {0, 1});
  // Each absent feature speaks for the class with more rows.
  check(bench.answer(training + "1 5:1\n", "0:1\n", {Kind::Bernoulli}), "1", {0, 1});
  require_ran_on(backend, bench.engine);
}

TEST_CASE_METHOD(Bench, "Bayes finds each stored feature in a range of any width", "[bayes]") {
  const int range = GENERATE(70'000, 3'000'000, 2'000'000'000);
  std::mt19937 random(range);
  std::map<int, int> labels{{range, 0}};
  // Some are neighbours.
  for (int index = 1; labels.size() < 3000; index = 1 + (random() % 2 == 0 ? index + random() % 9 : random()) % range) {
    labels.emplace(index, labels.size() % 20);
  }
  std::string training;
  std::string questions;
  std::vector<int> indices;
  std::vector<int> expected;
  for (const auto& [index, label] : labels) {
    training += fmt::format("{} {}:1\n", label, index);
    questions += fmt::format("{}:9\n{}:9\n", index, index + 1);
    indices.push_back(index);
    // The classes are equally large, so the first wins where a feature is unseen.
    expected.insert(expected.end(), {label, labels.contains(index + 1) ? labels.at(index + 1) : 0});
  }
  const BayesModel model = bayes_train(rows(training));
  CHECK(model.indices == indices);
  std::vector<int> found;
  bayes_predict(rows(questions), model).for_each([&](const auto& one) { found.push_back(one.predicted); });
  CHECK(found == expected);
}

TEST_CASE("Bayes finds the words of a text", "[bayes]") {
  const Backend backend = GENERATE(from_range(backends()));
  Bench bench(backend.options);
  const std::string long_word(300, 'z');
  const BayesModel model =
      bayes_train(bench.texts("x\tIt's A cat_1, 42 CAT_1!\ny\t\xE2\x80\x9C"
                              "caf\xC3\xA9\xE2\x80\x9D \xC3\xA9 \xC2\xA3"
                              "50 ok\xF0\x9F\x98\x80go " +
                              long_word));
  CHECK(model.vocabulary == Words{"42", "50", "caf\xC3\xA9", "cat_1", "go", "it", "ok", long_word.substr(0, 256)});
  CHECK(model.statistics[3][0] == 2);

  // More distinct words than one round counts, each twice, in no order.
  std::string text = "x\t";
  for (int i = 0; i < 4200; ++i) text += fmt::format("w{} ", i * 997 % 2100);
  const BayesModel wide = bayes_train(bench.texts(text), {Kind::Gaussian});
  CHECK(std::ranges::count(wide.statistics.values(), 2) == 2100);
  require_ran_on(backend, bench.engine);
}

TEST_CASE_METHOD(Bench, "Bayes keeps the first spelling of each class, and orders the classes", "[bayes]") {
  const BayesModel model = bayes_train(rows("10 1:1\n+1 2:1\n1.0 2:1\n9 3:1\n1 2:1\n-2e0 4:1\n"));
  CHECK(model.classes == Words{"-2e0", "+1", "9", "10"});
  CHECK(model.class_rows == std::vector<std::int64_t>{1, 3, 1, 1});
  CHECK(bayes_train(rows("b 1:1\n9 1:1\n10 1:1\nnan 1:1\n")).classes == Words{"10", "9", "b", "nan"});
  CHECK(bayes_train(rows("9007199254740993 1:1\n9007199254740992 1:1\n")).classes.size() == 2);

  const Confusion confusion = bayes_confusion(bayes_predict(rows("1e0 2:9\n9.0 2:9\n2:9\n77 3:9\n"), model), model);
  CHECK(confusion.counts == Counts{{{1, 1}, 1}, {{2, 1}, 1}, {{4, 2}, 1}});
  CHECK(confusion.accuracy() == 1. / 3);
}

TEST_CASE_METHOD(Bench, "Bayes refuses what it cannot model", "[bayes]") {
  CHECK_THROWS_WITH(bayes_train(rows("0 1:-3\n0 1:5\n")), ContainsSubstring("gaussian"));
  CHECK_THROWS_WITH(bayes_train(rows("0 1:1\n1:1\n")), ContainsSubstring("example 2 needs a label"));
  CHECK_THROWS_WITH(bayes_train(rows("# nothing\n")), ContainsSubstring("no examples"));
  CHECK_THROWS_WITH(bayes_train(texts("x\ta b\n")), ContainsSubstring("no words"));
  CHECK_THROWS_WITH(bayes_train(rows("0 1:1e200\n0\n"), {Kind::Gaussian}), ContainsSubstring("not finite"));
  CHECK_THROWS_AS(bayes_train(rows("0 1:1\n"), {.alpha = -1}), UsageError);
  CHECK_THROWS_AS(bayes_predict(texts("hello\n"), bayes_train(rows("0 1:1\n"))), UsageError);

  auto diagonal = [&](int size) {
    std::string lines;
    for (int i = 1; i <= size; ++i) lines += fmt::format("{0} {0}:1\n", i);
    return rows(lines);
  };
  CHECK_THROWS_WITH(bayes_train(diagonal(20000)), ContainsSubstring("20000 classes x 20000 features"));
  CHECK_THROWS_WITH(bayes_train(diagonal(70000)), ContainsSubstring("70000 distinct labels"));
}

TEST_CASE_METHOD(Bench, "a Bayes model's file is checked section by section", "[bayes]") {
  auto save = [&](const auto& model) {
    OutputFile file(path("model"));
    model.write(file);
    file.commit();
    return path("model");
  };
  const BayesModel model = bayes_train(rows("0 1:1\n0 1:3\n1 9000000:1\n"), {Kind::Gaussian});
  const BayesModel loaded = BayesModel::load(save(model));
  CHECK(loaded.indices == model.indices);
  CHECK(loaded.statistics == model.statistics);
  CHECK(loaded.variances == model.variances);

  const ModelFile sound = ModelFile::load(path("model"), "bayes", 1);
  auto check_refused = [&](const std::string& section, const auto& content) {
    ModelFile damaged = sound;
    damaged.put(section, content);
    CHECK_THROWS_WITH(BayesModel::load(save(damaged)), ContainsSubstring("invalid section '" + section));
  };
  check_refused("kind", Words{"poisson"});
  check_refused("classes", Words{});
  check_refused("vocabulary", Words{"word"});
  check_refused("alpha", Matrix<double>{{-1}});
  check_refused("class_rows", Matrix<double>{{2, 0}});
  check_refused("features", Matrix<double>{{1, 1e10}});
  check_refused("indices", Matrix<double>{{1, 1}});
  check_refused("indices", Matrix<double>{{1}});
  check_refused("statistics", Matrix<double>{{1}, {2}});
  check_refused("statistics", Matrix<double>{{1, NAN}, {2, 3}});
  check_refused("variances", Matrix<double>{{1, 0}, {2, 3}});
  CHECK_THROWS_WITH(BayesModel::load(save(ModelFile("bayes", 2))), ContainsSubstring("newer Yoke"));
}

}  // namespace
}  // namespace yoke::test
