// Training finds the classes and the features, and then sums each feature within each class.

#include <fmt/core.h>

#include "classes.hpp"
#include "features.hpp"
#include "stretches.hpp"

namespace yoke {
namespace bayes {
namespace {

/// A model no larger than this, or than its input, stores every feature of its range.
constexpr std::int64_t small_model_cells = 1 << 20;

/// Beyond this, a job's few copies of a bitmap would not be small beside a memory budget.
constexpr std::int64_t most_bitmap_words = 1 << 21;

BayesModel untrained(const Classes& classes, const BayesOptions& options) {
  return {options.kind, options.alpha, classes.names, classes.rows};
}

void check_size(const BayesModel& model, std::int64_t features) {
  if (features * std::ssize(model.classes) <= BayesModel::most_cells) return;
  throw InputError(fmt::format("{} classes x {} features is beyond a model's limit of {}; use fewer of either",
                               model.classes.size(), features, BayesModel::most_cells));
}

constexpr auto by_key = [](const auto& pair) { return pair.key; };

/// The indices of the features that occur in `rows`, in order. They are marked in the words of a bitmap.
std::vector<int> occurring(const Dataset<LabelledRow>& rows, const BayesModel& model, std::int64_t values) {
  auto mark = [](auto ctx, auto example, auto features) {
    features.for_each(ctx, example,
                      [&](const auto& place, const auto& /*value*/) { ctx.emit(place >> 5, 1U << (place & 31)); });
  };
  const auto marks = rows.map(mark, broadcast(RowFeatures(model, model.feature_count)));
  const auto either = yoke::combiner(0U, [](const auto& a, const auto& b) { return a | b; });

  std::vector<int> indices;
  auto add_word = [&](int word, unsigned bits) {
    for (; bits != 0; bits &= bits - 1) indices.push_back(model.first_feature + 32 * word + std::countr_zero(bits));
  };
  if (const std::int64_t words = model.feature_count / 32 + 1; words <= std::min(values, most_bitmap_words)) {
    for (int word = 0; const unsigned bits : marks.reduce_to_index(words, either)) add_word(word++, bits);
  } else {
    marks.reduce_by_key<int>(either).sort_by(by_key).for_each(
        [&](const auto& word) { add_word(word.key, word.value); });
  }
  check_size(model, std::ssize(indices));
  return indices;
}

/// Emits `term(value, place, class, parameter)` for each value of each example, to that feature's cell in the model.
auto map_cells(const auto& examples, const Classes& classes, const auto& features, const auto& term,
               const auto& parameter) {
  auto emit_terms = [term](auto ctx, auto example, auto labels, auto class_count, auto features_of, auto given) {
    const auto label = labels.of(ctx, example);
    features_of.for_each(ctx, example, [&](const auto& place, const auto& value) {
      ctx.emit(place * class_count + label, term(value, place, label, given));
    });
  };
  return examples.map(emit_terms, broadcast(classes), broadcast(static_cast<int>(classes.names.size())),
                      broadcast(features), broadcast(parameter));
}

struct Deviations {
  double count;
  double sum;
  double squares;
};

/// Over all classes, by the law of total variance.
double variance_of(const BayesModel& model, std::int64_t feature, double rows) {
  const auto means = model.statistics[feature];
  double shift = 0;
  for (int c = 0; c < means.size(); ++c) shift += double(model.class_rows[c]) / rows * (means[c] - means[0]);
  double variance = 0;
  for (int c = 0; c < means.size(); ++c) {
    const double apart = means[c] - means[0] - shift;
    variance += double(model.class_rows[c]) / rows * (model.variances[feature][c] + apart * apart);
  }
  return variance;
}

/// Turns the model's sums into means and variances, by the corrected two-pass algorithm: deviations from the mean do
/// not cancel far from the origin, as sums of squares would.
void fit_normals(const auto& examples, const Classes& classes, const auto& features, double smoothing,
                 BayesModel& model) {
  const Engine engine = examples.engine();
  Matrix<double>& means = model.statistics;
  for_each_feature(engine, means, [&](std::int64_t j) {
    for (int c = 0; c < means.columns(); ++c) means[j][c] /= double(model.class_rows[c]);
  });

  auto deviate = [](const auto& value, const auto& place, const auto& label, const auto& centres) {
    const auto deviation = value - centres[place][label];
    return yoke::make<Deviations>(1.0, deviation, deviation * deviation);
  };
  const std::vector<Deviations> deviations = map_cells(examples, classes, features, deviate, means)
                                                 .reduce_to_index(std::ssize(means.values()), yoke::sum<Deviations>);

  model.variances = Matrix<double>::uninitialised(means.rows(), means.columns());
  double largest = 0;
  auto set_variances = [&](std::int64_t j, double& largest_here) {
    for (int c = 0; c < means.columns(); ++c) {
      const auto [count, sum, squares] = deviations[j * means.columns() + c];
      const auto rows = double(model.class_rows[c]);
      const double zeros = rows - count;
      const double error = (sum - zeros * means[j][c]) / rows;
      const double mean_square = (squares + zeros * means[j][c] * means[j][c]) / rows;
      model.variances[j][c] = std::max(mean_square - error * error, 0.0);
      means[j][c] += error;
    }
    largest_here = std::max(largest_here, variance_of(model, j, double(classes.total.rows)));
  };
  for (const double variance : fold_features(engine, means, 0.0, set_variances)) largest = std::max(largest, variance);

  // If nothing varies, any variance leaves the decision to the priors.
  const double added = largest > 0 ? std::max(smoothing * largest, std::numeric_limits<double>::min()) : 1;
  for_each_feature(engine, means, [&](std::int64_t j) {
    for (double& variance : model.variances[j]) variance += added;
  });
}

bool any_cell(const Engine& engine, const Matrix<double>& matrix, const auto& test) {
  const auto count = [&](std::int64_t j, std::int64_t& found) { found += std::ranges::count_if(matrix[j], test); };
  return std::ranges::any_of(fold_features(engine, matrix, std::int64_t{0}, count), std::identity{});
}

void fit(const auto& examples, const Classes& classes, const auto& features, std::int64_t stored,
         const BayesOptions& options, BayesModel& model) {
  // A negative count spoils its sum, and so is found without a pass of its own.
  auto amount = [](const auto& value, const auto& /*place*/, const auto& /*label*/, const auto& kind) {
    const auto count = yoke::select(value < 0, std::numeric_limits<double>::quiet_NaN(), value);
    return yoke::select(kind == BayesKind::Gaussian, value,
                        yoke::select(kind == BayesKind::Bernoulli, yoke::cast<double>(value > 0), count));
  };
  model.statistics = map_cells(examples, classes, features, amount, model.kind)
                         .reduce_to_matrix(stored, static_cast<int>(model.classes.size()), yoke::sum<double>);
  if (model.kind == BayesKind::Gaussian) fit_normals(examples, classes, features, options.var_smoothing, model);

  const Engine engine = examples.engine();
  const auto is_not_finite = [](double number) { return !std::isfinite(number); };
  if (!any_cell(engine, model.statistics, is_not_finite) && !any_cell(engine, model.variances, is_not_finite)) return;
  if (takes_counts(model.kind) && any_cell(engine, model.statistics, [](double sum) { return std::isnan(sum); })) {
    throw InputError("a feature is negative or not a number, so it is no count; use the gaussian kind");
  }
  throw InputError("a feature's sum or variance is not finite; scale the features down");
}

}  // namespace
}  // namespace bayes

void BayesOptions::check() const {
  if (!std::isfinite(alpha) || alpha < 0) throw UsageError("alpha must be 0 or more");
  if (!std::isfinite(var_smoothing) || var_smoothing <= 0) throw UsageError("the variances' smoothing must be above 0");
  if (features && (features->first < 0 || features->count < 0 ||
                   features->count - 1 > std::numeric_limits<int>::max() - features->first)) {
    throw UsageError("features have indices from 0 to 2^31 - 1");
  }
}

BayesModel bayes_train(const Dataset<LabelledRow>& examples, const BayesOptions& options) {
  options.check();
  const Dataset<LabelledRow> rows = examples.cache();
  const bayes::Classes classes = bayes::find_classes(rows);
  const bayes::Tally& total = classes.total;
  if (total.lowest_index < 0) throw InputError("a feature has a negative index; count them from 0 or 1");

  BayesModel model = bayes::untrained(classes, options);
  model.first_feature = options.features ? options.features->first : std::min(total.lowest_index, 1);
  model.feature_count = options.features
                            ? options.features->count
                            : std::max<std::int64_t>(std::int64_t{total.highest_index} - model.first_feature + 1, 0);
  std::int64_t stored = model.feature_count;
  if (stored * std::ssize(model.classes) > std::clamp(total.values, bayes::small_model_cells, BayesModel::most_cells)) {
    model.indices = bayes::occurring(rows, model, total.values);
    stored = std::ssize(model.indices);
    if (stored == model.feature_count) model.indices = {};
  }
  bayes::fit(rows, classes, bayes::RowFeatures(model, stored), stored, options, model);
  return model;
}

BayesModel bayes_train(const Dataset<LabelledText>& examples, const BayesOptions& options) {
  options.check();
  const Dataset<LabelledText> texts = examples.cache();
  const bayes::Classes classes = bayes::find_classes(texts);

  BayesModel model = bayes::untrained(classes, options);
  model.input.kind = LabelledKind::Text;
  auto emit_words = [](auto ctx, auto example) {
    bayes::for_each_token(ctx, yoke::field(example, &LabelledText::text), [&](const auto& word) { ctx.emit(word, 0); });
  };
  const auto words = texts.map(emit_words).reduce_by_key<Text>(yoke::maximum<int>);
  bayes::check_size(model, words.size());
  words.sort_by(bayes::by_key).for_each([&](const auto& word) {
    model.vocabulary.emplace_back(std::string_view(word.key));
  });
  if (model.vocabulary.empty()) throw InputError("the texts have no words of two or more letters or digits");
  model.feature_count = std::ssize(model.vocabulary);
  bayes::fit(texts, classes, bayes::WordFeatures(model), model.feature_count, options, model);
  return model;
}

}  // namespace yoke
