#pragma once

// A model's log likelihoods, arranged so that scoring an example costs little more than its features other than zero.

#include <vector>

#include "yoke/engine.hpp"
#include "yoke/jobs/bayes.hpp"

namespace yoke::bayes {

template <class Vector, class Table, class Places, class Flag>
struct TermsView {
  Vector log_priors;
  Vector base;
  Table weights;
  Table means;
  Places apart;
  Table if_absent;
  Flag is_binary;
};

/// Vectors have an element for each class, and matrices a column.
struct Terms {
  Terms(const Engine& engine, const BayesModel& model);

  std::vector<double> log_priors;
  /// The score of an example without features, but for the features that are apart.
  std::vector<double> base;
  /// A row for each stored feature, and one for any others: what a unit of it adds. For Gaussian, 1 / 2 variance.
  Matrix<double> weights;
  /// For Gaussian, in the same shape.
  Matrix<double> means;
  /// The places of features whose absence costs so much that adding it to `base` and taking it out again would cancel.
  /// They rise, and end with the number of stored features.
  std::vector<int> apart;
  /// A row for each of those: what it adds to the score of an example without it.
  Matrix<double> if_absent;
  /// Whether a value counts as 1 if it is above 0, and otherwise not at all.
  int is_binary;

  auto view(const auto& share) const {
    return TermsView<decltype(share(base)), decltype(share(weights)), decltype(share(apart)),
                     decltype(share(is_binary))>{share(log_priors), share(base),      share(weights),  share(means),
                                                 share(apart),      share(if_absent), share(is_binary)};
  }
};

}  // namespace yoke::bayes
