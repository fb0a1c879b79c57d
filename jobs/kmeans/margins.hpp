#pragma once

// Skipping distances that cannot matter, after Hamerly. A point's *margin* is how much nearer its centre is than any
// other. While its centre's moves and the largest moves add up to less, it keeps its label.

#include <optional>

#include "yoke/jobs/kmeans.hpp"

namespace yoke::kmeans_parts {

template <class T>
class Margins {
 public:
  /// The points must be in memory.
  explicit Margins(Dataset<Dense<T>> points) : points_(std::move(points)) {}

  /// Each point's nearest centre, valid until the next call.
  Dataset<int> labels(const Matrix<double>& centres);
  /// The share of the points whose distances the last call computed.
  double share_computed() const { return share_computed_; }

 private:
  void add_moves(const Matrix<double>& centres);
  Dataset<std::int64_t> doubtful() const;
  void settle(const Dataset<std::int64_t>& indices, const Matrix<double>& centres);

  Dataset<Dense<T>> points_;
  Matrix<double> centres_;
  /// For each centre, the most that all moves so far can have taken from a margin.
  std::vector<double> drift_;
  /// For each point: its label, and the drift up to which that is certain.
  std::vector<int> labels_;
  std::vector<double> certain_until_;
  double share_computed_ = 1;
};

/// Keeps margins while they pay. A sample's tell when they would, and the clock tells whether they do.
template <class T>
class Shortcut {
 public:
  Shortcut(const Dataset<Dense<T>>& points, const KMeansOptions& options);

  /// The labels, if margins are the quicker way to them. `seconds` are those of the iterations so far.
  std::optional<Dataset<int>> labels(const Matrix<double>& centres, const std::vector<double>& seconds);
  /// The labels, if margins are being kept already.
  std::optional<Dataset<int>> known_labels(const Matrix<double>& centres);

 private:
  Dataset<Dense<T>> points_;
  std::optional<Margins<T>> sample_;
  std::optional<Margins<T>> all_;
  double plain_seconds_ = 0;
  int slower_in_a_row_ = 0;
};

}  // namespace yoke::kmeans_parts
