// The model's file. docs/bayes.md lists its sections.

#include <fmt/core.h>

#include <cmath>

#include "tokeniser.hpp"
#include "yoke/io/model_file.hpp"
#include "yoke/jobs/bayes.hpp"

namespace yoke {
namespace {

constexpr int version = 1;

/// In the order of LabelledKind.
constexpr std::array<std::string_view, 3> input_names{"libsvm", "table", "text"};

using Words = std::vector<std::string>;

template <class T>
Matrix<double> row_of(const std::vector<T>& numbers) {
  Matrix<double> row(1, static_cast<int>(numbers.size()));
  std::ranges::transform(numbers, row.data(), [](T number) { return static_cast<double>(number); });
  return row;
}

/// Shares the numbers of `matrix`, which must outlive it.
Matrix<double> borrowed(const Matrix<double>& matrix) {
  auto* numbers = reinterpret_cast<std::byte*>(const_cast<double*>(matrix.data()));
  return {matrix.rows(), matrix.columns(), {std::shared_ptr<void>(), numbers}};
}

bool rises(const auto& values) { return std::ranges::adjacent_find(values, std::greater_equal{}) == values.end(); }

bool all_within(std::span<const double> numbers, double least, double most = std::numeric_limits<double>::max()) {
  return std::ranges::all_of(numbers, [&](double number) { return number >= least && number <= most; });
}

/// A checksum shows only that a file is as it was written, so nothing in a section is taken on trust.
class Sections {
 public:
  explicit Sections(const std::string& path) : path_(path), file_(ModelFile::load(path, "bayes", version)) {}

  void require(bool sound, std::string_view section) const {
    if (!sound) throw InputError(fmt::format("{} has an invalid section '{}'; train it again", path_, section));
  }

  const Matrix<double>& matrix(const std::string& name) const { return file_.matrix(name); }
  const Words& words(const std::string& name) const { return file_.strings(name); }

  const std::string& word(const std::string& name) const {
    require(words(name).size() == 1, name);
    return words(name)[0];
  }

  template <class Enum>
  Enum choice(const std::string& name, std::span<const std::string_view> choices) const {
    const auto chosen = std::ranges::find(choices, word(name));
    require(chosen != choices.end(), name);
    return static_cast<Enum>(chosen - choices.begin());
  }

  template <class T>
  std::vector<T> integers(const std::string& name, std::int64_t least, std::int64_t most) const {
    std::vector<T> integers;
    for (const double number : matrix(name).values()) {
      require(number >= double(least) && number <= double(most) && number == std::floor(number), name);
      integers.push_back(static_cast<T>(number));
    }
    return integers;
  }

 private:
  std::string path_;
  ModelFile file_;
};

void read_features(const Sections& file, BayesModel& model) {
  constexpr std::int64_t most_indices = std::int64_t{1} << 31;
  const auto range = file.integers<std::int64_t>("features", 0, most_indices);
  file.require(range.size() == 2 && range[0] < most_indices && range[0] + range[1] <= most_indices, "features");
  model.first_feature = static_cast<int>(range[0]);
  model.feature_count = range[1];
  model.indices = file.integers<int>("indices", range[0], range[0] + range[1] - 1);
  model.vocabulary = file.words("vocabulary");

  const std::int64_t stored = model.statistics.rows();
  const bool is_text = model.input.kind == LabelledKind::Text;
  file.require(rises(model.indices) && std::ssize(model.indices) == (stored == range[1] ? 0 : stored), "indices");
  file.require(rises(model.vocabulary) && std::ssize(model.vocabulary) == (is_text ? stored : 0), "vocabulary");
  file.require(!is_text || file.word("tokeniser") == bayes::tokeniser_name, "tokeniser");
  file.require(model.input.names.empty() || std::ssize(model.input.names) == range[1], "names");
}

void check_statistics(const Sections& file, const BayesModel& model) {
  const Matrix<double>& statistics = model.statistics;
  const bool is_gaussian = model.kind == BayesKind::Gaussian;
  file.require(statistics.columns() == std::ssize(model.classes) &&
                   std::ssize(statistics.values()) <= BayesModel::most_cells &&
                   all_within(statistics.values(), is_gaussian ? std::numeric_limits<double>::lowest() : 0),
               "statistics");
  for (std::int64_t j = 0; model.kind == BayesKind::Bernoulli && j < statistics.rows(); ++j) {
    const auto is_possible = [](double with, std::int64_t rows) { return with <= double(rows); };
    file.require(std::ranges::equal(statistics[j], model.class_rows, is_possible), "statistics");
  }
  file.require(!is_gaussian ||
                   (model.variances.rows() == statistics.rows() && model.variances.columns() == statistics.columns() &&
                    all_within(model.variances.values(), std::numeric_limits<double>::min())),
               "variances");
}

}  // namespace

BayesModel BayesModel::load(const std::string& path) {
  const Sections file(path);
  const std::span<const double> alpha = file.matrix("alpha").values();
  file.require(alpha.size() == 1 && all_within(alpha, 0), "alpha");
  BayesModel model{
      .kind = file.choice<BayesKind>("kind", bayes_kind_names),
      .alpha = alpha[0],
      .classes = file.words("classes"),
      .class_rows = file.integers<std::int64_t>("class_rows", 1, std::int64_t{1} << 53),
      .statistics = file.matrix("statistics"),
      .variances = file.matrix("variances"),
      .input = {file.choice<LabelledKind>("input", input_names), file.words("names"), file.word("label_name"),
                file.words("columns"), file.word("label_column"), file.word("text_column")}};
  file.require(!model.classes.empty() && model.classes.size() <= most_classes, "classes");
  file.require(model.class_rows.size() == model.classes.size(), "class_rows");
  check_statistics(file, model);
  read_features(file, model);
  return model;
}

void BayesModel::write(OutputFile& file) const {
  ModelFile model("bayes", version);
  const auto put_word = [&](const std::string& name, std::string_view word) {
    model.put(name, Words{std::string(word)});
  };
  put_word("kind", bayes_kind_names[static_cast<int>(kind)]);
  model.put("alpha", row_of(std::vector{alpha}));
  model.put("classes", classes);
  model.put("class_rows", row_of(class_rows));
  model.put("features", row_of(std::vector<std::int64_t>{first_feature, feature_count}));
  model.put("indices", row_of(indices));
  model.put("vocabulary", vocabulary);
  if (input.kind == LabelledKind::Text) put_word("tokeniser", bayes::tokeniser_name);
  model.put("statistics", borrowed(statistics));
  model.put("variances", borrowed(variances));
  put_word("input", input_names[static_cast<int>(input.kind)]);
  model.put("names", input.names);
  put_word("label_name", input.label_name);
  model.put("columns", input.columns);
  put_word("label_column", input.label_column);
  put_word("text_column", input.text_column);
  model.write(file);
}

}  // namespace yoke
