#include "terms.hpp"

#include <cmath>
#include <numeric>

#include "stretches.hpp"

namespace yoke::bayes {
namespace {

/// A feature whose absence costs any class more than this is kept apart. Few are, since such a feature occurs in
/// nearly every row of that class, unless it is too rare to vary.
constexpr double costly = 1000;

/// log(part / whole), where nothing out of nothing is impossible.
double log_share(double part, double whole) { return part > 0 ? std::log(part / whole) : -HUGE_VAL; }

/// Equals `count` only if that is a whole number in [0, limit).
int whole_below(std::int64_t limit, double count) {
  return count >= 0 && count < double(limit) ? static_cast<int>(count) : 0;
}

/// log(count + alpha). Most counts are small whole numbers, whose logarithms are looked up.
class SmoothedLog {
 public:
  explicit SmoothedLog(const BayesModel& model)
      : alpha_(model.alpha), known_(std::clamp<std::size_t>(model.statistics.values().size() / 16, 1, 4096)) {
    for (std::size_t count = 0; count < known_.size(); ++count) known_[count] = std::log(double(count) + alpha_);
  }

  double operator()(double count) const {
    const int whole = whole_below(std::ssize(known_), count);
    return whole == count ? known_[whole] : std::log(count + alpha_);
  }

 private:
  double alpha_;
  std::vector<double> known_;
};

/// A model's counts by place, which are zeros for the features that are not stored.
class Counts {
 public:
  explicit Counts(const BayesModel& model) : stored_(model.statistics), zeros_(1, stored_.columns()) {}

  Row<double> operator[](std::int64_t place) const { return place < stored_.rows() ? stored_[place] : zeros_[0]; }

 private:
  const Matrix<double>& stored_;
  Matrix<double> zeros_;
};

void add_to(std::vector<double>& sums, const auto& terms) {
  std::ranges::transform(sums, terms, sums.begin(), std::plus{});
}

std::vector<double> class_totals(const Engine& engine, const BayesModel& model) {
  const std::vector<double> zeros(model.classes.size());
  const auto add_feature = [&](std::int64_t j, std::vector<double>& sums) { add_to(sums, model.statistics[j]); };
  std::vector<double> totals = zeros;
  for (const auto& sums : fold_features(engine, model.statistics, zeros, add_feature)) add_to(totals, sums);
  return totals;
}

void set_multinomial(const Engine& engine, const BayesModel& model, Terms& terms) {
  std::vector<double> log_totals = class_totals(engine, model);
  for (double& total : log_totals) {
    total += model.alpha * double(model.feature_count);
    total = total > 0 ? std::log(total) : 0;  // nothing out of nothing stays impossible
  }
  const Counts counts(model);
  const SmoothedLog log_of(model);
  for_each_feature(engine, terms.weights, [&](std::int64_t j) {
    std::ranges::transform(counts[j], log_totals, terms.weights[j].begin(),
                           [&](double count, double log_total) { return log_of(count) - log_total; });
  });
}

void set_complement(const Engine& engine, const BayesModel& model, Terms& terms) {
  const std::vector<double> totals = class_totals(engine, model);
  const double total = std::reduce(totals.begin(), totals.end());
  const double smoothing = model.alpha * double(model.feature_count);
  const Counts counts(model);
  for_each_feature(engine, terms.weights, [&](std::int64_t j) {
    const Row<double> in_class = counts[j];
    const double in_all = std::accumulate(in_class.begin(), in_class.end(), 0.0);
    for (int c = 0; c < in_class.size(); ++c) {
      terms.weights[j][c] = -log_share(in_all - in_class[c] + model.alpha, total - totals[c] + smoothing);
    }
    // Without smoothing, a feature that no class has would speak infinitely for all of them.
    if (in_all + model.alpha == 0) std::ranges::fill(terms.weights[j], 0.0);
  });
  std::ranges::fill(terms.base, 0.0);
}

/// What the absence of some features costs each class.
struct Absences {
  explicit Absences(std::size_t classes) : base(classes), cost(classes) {}

  /// Adds `cost` to `base` for `copies` such features, or keeps it apart. Returns whether it is apart.
  bool charge(std::int64_t place, double copies) {
    if (std::ranges::min(cost) < -costly) {
      apart.push_back(static_cast<int>(place));
      apart_rows.insert(apart_rows.end(), cost.begin(), cost.end());
      return true;
    }
    for (std::size_t c = 0; c < cost.size(); ++c) base[c] += copies * cost[c];
    return false;
  }

  std::vector<double> base;
  /// Of the feature at hand.
  std::vector<double> cost;
  std::vector<int> apart;
  std::vector<double> apart_rows;
};

void add_absences(const std::vector<Absences>& stretches, Terms& terms) {
  for (const Absences& absences : stretches) {
    add_to(terms.base, absences.base);
    terms.apart.insert(terms.apart.end(), absences.apart.begin(), absences.apart.end());
  }
  terms.if_absent = Matrix<double>(std::ssize(terms.apart), terms.weights.columns());
  double* next = terms.if_absent.data();
  for (const Absences& absences : stretches) next = std::ranges::copy(absences.apart_rows, next).out;
}

void set_bernoulli(const Engine& engine, const BayesModel& model, Terms& terms) {
  const std::int64_t stored = model.statistics.rows();
  const Counts counts(model);
  const auto log_chances = [&](double count, int c) {
    const double with = count + model.alpha;
    const double without = double(model.class_rows[c]) - count + model.alpha;
    return std::pair(log_share(with, with + without), log_share(without, with + without));
  };
  // Most features are in few rows of a class.
  const int few = static_cast<int>(std::clamp<std::int64_t>(stored / 16, 1, 64));
  std::vector<std::pair<double, double>> known;
  for (int c = 0; c < terms.weights.columns(); ++c) {
    for (int count = 0; count < few; ++count) known.push_back(log_chances(count, c));
  }

  auto set_feature = [&](std::int64_t j, Absences& absences) {
    const std::span<double> weights = terms.weights[j];
    for (int c = 0; const double count : counts[j]) {
      const int whole = whole_below(few, count);
      std::tie(weights[c], absences.cost[c]) = whole == count ? known[c * few + whole] : log_chances(count, c);
      ++c;
    }
    if (!absences.charge(j, j < stored ? 1 : double(model.feature_count - stored))) {
      std::ranges::transform(weights, absences.cost, weights.begin(), std::minus{});
    }
  };
  add_absences(fold_features(engine, terms.weights, Absences(model.classes.size()), set_feature), terms);
}

/// Features that are not stored are alike in every class, so they have no weight.
void set_gaussian(const Engine& engine, const BayesModel& model, Terms& terms) {
  terms.means = Matrix<double>::uninitialised(terms.weights.rows(), terms.weights.columns());
  for (std::int64_t j = model.statistics.rows(); j < terms.weights.rows(); ++j) {
    std::ranges::fill(terms.means[j], 0.0);
    std::ranges::fill(terms.weights[j], 0.0);
  }
  auto set_feature = [&](std::int64_t j, Absences& absences) {
    for (int c = 0; c < terms.weights.columns(); ++c) {
      terms.means[j][c] = model.statistics[j][c];
      terms.weights[j][c] = 0.5 / model.variances[j][c];
      absences.base[c] -= 0.5 * std::log(model.variances[j][c]);
      absences.cost[c] = -terms.means[j][c] * terms.means[j][c] * terms.weights[j][c];
    }
    absences.charge(j, 1);
  };
  add_absences(fold_features(engine, model.statistics, Absences(model.classes.size()), set_feature), terms);
}

}  // namespace

Terms::Terms(const Engine& engine, const BayesModel& model)
    : weights(Matrix<double>::uninitialised(std::min(model.statistics.rows() + 1, model.feature_count),
                                            model.statistics.columns())),
      means(0, weights.columns()),
      if_absent(0, weights.columns()),
      is_binary(model.kind == BayesKind::Bernoulli) {
  const double rows = std::reduce(model.class_rows.begin(), model.class_rows.end(), 0.0);
  for (const std::int64_t in_class : model.class_rows) log_priors.push_back(log_share(double(in_class), rows));
  base = log_priors;

  switch (model.kind) {
    case BayesKind::Multinomial:
      set_multinomial(engine, model, *this);
      break;
    case BayesKind::Complement:
      set_complement(engine, model, *this);
      break;
    case BayesKind::Bernoulli:
      set_bernoulli(engine, model, *this);
      break;
    case BayesKind::Gaussian:
      set_gaussian(engine, model, *this);
      break;
  }
  apart.push_back(static_cast<int>(model.statistics.rows()));
}

}  // namespace yoke::bayes
