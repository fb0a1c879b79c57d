#include "terms.hpp"

#include <cmath>
#include <numeric>

namespace yoke::bayes {
namespace {

/// A feature whose absence costs any class more than this is kept apart. Few are, since such a feature occurs in
/// nearly every row of that class, unless it is too rare to vary.
constexpr double costly = 1000;

/// The model's counts of the feature at `place`, which are 0 if it is not stored.
double count_at(const BayesModel& model, std::int64_t place, int c) {
  return place < model.statistics.rows() ? model.statistics[place][c] : 0;
}

/// log(part / whole), where nothing out of nothing is impossible.
double log_share(double part, double whole) { return part > 0 ? std::log(part / whole) : -HUGE_VAL; }

std::vector<double> class_totals(const BayesModel& model) {
  std::vector<double> totals(model.classes.size());
  for (std::int64_t j = 0; j < model.statistics.rows(); ++j) {
    std::ranges::transform(totals, model.statistics[j], totals.begin(), std::plus{});
  }
  return totals;
}

void set_multinomial(const BayesModel& model, Terms& terms) {
  const std::vector<double> totals = class_totals(model);
  const double smoothing = model.alpha * double(model.feature_count);
  for (std::int64_t j = 0; j < terms.weights.rows(); ++j) {
    for (int c = 0; c < terms.weights.columns(); ++c) {
      terms.weights[j][c] = log_share(count_at(model, j, c) + model.alpha, totals[c] + smoothing);
    }
  }
}

void set_complement(const BayesModel& model, Terms& terms) {
  const std::vector<double> totals = class_totals(model);
  const double total = std::reduce(totals.begin(), totals.end());
  const double smoothing = model.alpha * double(model.feature_count);
  for (std::int64_t j = 0; j < terms.weights.rows(); ++j) {
    double in_all = 0;
    for (int c = 0; c < terms.weights.columns(); ++c) in_all += count_at(model, j, c);
    for (int c = 0; c < terms.weights.columns(); ++c) {
      terms.weights[j][c] = -log_share(in_all - count_at(model, j, c) + model.alpha, total - totals[c] + smoothing);
    }
    // Without smoothing, a feature that no class has would speak infinitely for all of them.
    if (in_all + model.alpha == 0) std::ranges::fill(terms.weights[j], 0.0);
  }
  std::ranges::fill(terms.base, 0.0);
}

/// Adds to `base` what the absence of `copies` such features costs, or keeps it apart. Returns whether it is apart.
bool charge_absence(std::int64_t place, double copies, const std::vector<double>& absent, Terms& terms,
                    std::vector<double>& apart_rows) {
  if (std::ranges::min(absent) < -costly) {
    terms.apart.push_back(static_cast<int>(place));
    apart_rows.insert(apart_rows.end(), absent.begin(), absent.end());
    return true;
  }
  for (std::size_t c = 0; c < absent.size(); ++c) terms.base[c] += copies * absent[c];
  return false;
}

void set_bernoulli(const BayesModel& model, Terms& terms, std::vector<double>& apart_rows) {
  const std::int64_t stored = model.statistics.rows();
  std::vector<double> absent(model.classes.size());
  for (std::int64_t j = 0; j <= stored; ++j) {
    const std::span<double> weights = terms.weights[j];
    for (int c = 0; c < std::ssize(weights); ++c) {
      const double with = count_at(model, j, c) + model.alpha;
      const double without = double(model.class_rows[c]) - count_at(model, j, c) + model.alpha;
      weights[c] = log_share(with, with + without);
      absent[c] = log_share(without, with + without);
    }
    if (!charge_absence(j, j < stored ? 1 : double(model.feature_count - stored), absent, terms, apart_rows)) {
      std::ranges::transform(weights, absent, weights.begin(), std::minus{});
    }
  }
}

/// Features that are not stored are alike in every class, so they have no weight.
void set_gaussian(const BayesModel& model, Terms& terms, std::vector<double>& apart_rows) {
  terms.means = Matrix<double>(terms.weights.rows(), terms.weights.columns());
  std::ranges::copy(model.statistics.values(), terms.means.data());
  std::ranges::fill(terms.weights[model.statistics.rows()], 0.0);
  std::vector<double> absent(model.classes.size());
  for (std::int64_t j = 0; j < model.statistics.rows(); ++j) {
    for (int c = 0; c < terms.weights.columns(); ++c) {
      terms.base[c] -= 0.5 * std::log(model.variances[j][c]);
      terms.weights[j][c] = 0.5 / model.variances[j][c];
      absent[c] = -terms.means[j][c] * terms.means[j][c] * terms.weights[j][c];
    }
    charge_absence(j, 1, absent, terms, apart_rows);
  }
}

}  // namespace

Terms::Terms(const BayesModel& model)
    : weights(Matrix<double>::uninitialised(model.statistics.rows() + 1, model.statistics.columns())),
      means(0, weights.columns()),
      is_binary(model.kind == BayesKind::Bernoulli) {
  const double rows = std::reduce(model.class_rows.begin(), model.class_rows.end(), 0.0);
  for (const std::int64_t in_class : model.class_rows) log_priors.push_back(log_share(double(in_class), rows));
  base = log_priors;

  std::vector<double> apart_rows;
  switch (model.kind) {
    case BayesKind::Multinomial:
      set_multinomial(model, *this);
      break;
    case BayesKind::Complement:
      set_complement(model, *this);
      break;
    case BayesKind::Bernoulli:
      set_bernoulli(model, *this, apart_rows);
      break;
    case BayesKind::Gaussian:
      set_gaussian(model, *this, apart_rows);
      break;
  }
  if_absent = Matrix<double>(std::ssize(apart), weights.columns());
  std::ranges::copy(apart_rows, if_absent.data());
  apart.push_back(static_cast<int>(model.statistics.rows()));
}

}  // namespace yoke::bayes
