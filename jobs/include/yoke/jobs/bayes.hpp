#pragma once

// Naive Bayes with scikit-learn's definitions. docs/bayes.md gives the formulas.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "yoke/dataset.hpp"
#include "yoke/io/labelled.hpp"
#include "yoke/matrix.hpp"

namespace yoke {

class OutputFile;

enum class BayesKind : std::uint8_t { Multinomial, Bernoulli, Complement, Gaussian };

/// In the order of BayesKind.
inline constexpr std::array<std::string_view, 4> bayes_kind_names{"multinomial", "bernoulli", "complement", "gaussian"};

/// Whether a kind reads features as counts, which cannot be negative.
constexpr bool takes_counts(BayesKind kind) { return kind == BayesKind::Multinomial || kind == BayesKind::Complement; }

struct BayesOptions {
  BayesKind kind = BayesKind::Multinomial;
  /// Added to every count. Not for Gaussian.
  double alpha = 1;
  /// For Gaussian: this share of the largest variance of any feature is added to every variance.
  double var_smoothing = 1e-9;
  /// The features of rows; others are ignored. Unset, they run from 1 (from 0 if that occurs) to the highest index.
  std::optional<FeatureRange> features = {};

  /// Throws UsageError.
  void check() const;
};

struct BayesModel {
  static constexpr int most_classes = 1 << 16;
  /// Of classes x stored features.
  static constexpr std::int64_t most_cells = 1 << 27;

  BayesKind kind = BayesKind::Multinomial;
  double alpha = 1;
  /// Each label as it was first spelt. In the order of their values if all are numbers, and otherwise of their bytes.
  std::vector<std::string> classes = {};
  std::vector<std::int64_t> class_rows = {};

  int first_feature = 0;
  std::int64_t feature_count = 0;
  /// Where few of the features occur, only those are stored, and these are their indices, in rising order.
  std::vector<int> indices = {};
  /// The features of texts, in the order of their bytes.
  std::vector<std::string> vocabulary = {};

  /// A row for each stored feature and a column for each class: the sum of the feature; for Bernoulli, the number of
  /// rows in which it is above 0; for Gaussian, its mean.
  Matrix<double> statistics = {};
  /// For Gaussian, in the same shape, with smoothing.
  Matrix<double> variances = {};

  /// What the model was trained on. All but `kind` is the caller's to fill, so that it can read other input alike.
  struct Input {
    LabelledKind kind = LabelledKind::Libsvm;
    /// The names of a table's features.
    std::vector<std::string> names = {};
    std::string label_name = {};
    /// As in LabelledInput.
    std::vector<std::string> columns = {};
    std::string label_column = {};
    std::string text_column = {};
  } input = {};

  /// Throws InputError.
  static BayesModel load(const std::string& path);
  /// The caller commits `file`.
  void write(OutputFile& file) const;
};

/// Reads the examples once, and stores them for its passes. Labels that are equal as numbers are one class.
/// Throws UsageError for a bad option, and InputError for a missing label, a negative count or too large a model.
BayesModel bayes_train(const Dataset<LabelledRow>& examples, const BayesOptions& options = {});
/// A text's features are the counts of its words: runs of two or more letters, digits or underscores, in lower case.
BayesModel bayes_train(const Dataset<LabelledText>& examples, const BayesOptions& options = {});

struct BayesPrediction {
  /// The example's own label, if it has one.
  Text label;
  /// The index of the likeliest class; of equals, the lowest.
  int predicted;
  /// For each class, if they were asked for.
  Row<double> probabilities;
};

/// A prediction for each example, in order. Words and features beyond the model's are ignored.
/// Throws UsageError if texts are given to a model of rows, or rows to a model of texts.
Dataset<BayesPrediction> bayes_predict(const Dataset<LabelledRow>& examples, const BayesModel& model,
                                       bool with_probabilities = false);
Dataset<BayesPrediction> bayes_predict(const Dataset<LabelledText>& examples, const BayesModel& model,
                                       bool with_probabilities = false);

/// How the predictions of labelled examples turned out.
struct Confusion {
  /// Examples by their actual and their predicted class, without zeros. Labels that training did not see count as one
  /// class after the last.
  std::map<std::pair<int, int>, std::int64_t> counts;
  std::int64_t labelled = 0;
  std::int64_t correct = 0;

  /// Needs a labelled example.
  double accuracy() const { return static_cast<double>(correct) / static_cast<double>(labelled); }
};

Confusion bayes_confusion(const Dataset<BayesPrediction>& predictions, const BayesModel& model);

}  // namespace yoke
