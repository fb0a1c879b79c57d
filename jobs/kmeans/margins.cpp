#include "margins.hpp"

#include <cmath>

#include "yoke/yoke.hpp"

namespace yoke::kmeans_parts {
namespace {

/// Covers the rounding of a sum of squares, and of a drift.
constexpr double slack = 1 + 1e-9;

/// With less work for each point, or fewer points, keeping margins costs more than they save.
constexpr std::int64_t least_products = 2048;
constexpr std::int64_t sample_points = 1024;
constexpr std::int64_t least_points = 16 * sample_points;

struct Settled {
  std::int64_t index;
  int label;
  double certain_until;
};

}  // namespace

template <class T>
Dataset<int> Margins<T>::labels(const Matrix<double>& centres) {
  if (labels_.empty()) {
    labels_.resize(points_.size());
    certain_until_.resize(points_.size());
    drift_.resize(centres.rows());
  } else {
    add_moves(centres);
  }
  centres_ = centres;
  const Dataset<std::int64_t> indices = doubtful();
  share_computed_ = static_cast<double>(indices.size()) / static_cast<double>(points_.size());
  if (indices.size() > 0) settle(indices, centres);
  return points_.engine().from(labels_);
}

template <class T>
void Margins<T>::add_moves(const Matrix<double>& centres) {
  const Matrix<double>& before = centres_;
  std::vector<double> moves;
  for (std::int64_t c = 0; c < centres.rows(); ++c) {
    // The square of a smaller move would vanish.
    const bool has_moved = !std::ranges::equal(centres[c], before[c]);
    moves.push_back(has_moved ? std::sqrt(squared_distance(centres[c], before[c])) + 1e-150 : 0);
  }
  const double largest = std::ranges::max(moves);
  for (std::size_t c = 0; c < moves.size(); ++c) drift_[c] = (drift_[c] + moves[c] + largest) * slack;
}

template <class T>
Dataset<std::int64_t> Margins<T>::doubtful() const {
  auto is_doubtful = [](auto ctx, auto label, auto certain_until, auto drift) {
    if (!(drift[label] < certain_until)) ctx.emit(ctx.index());
  };
  const Engine engine = points_.engine();
  return engine.from(labels_)
      .map(is_doubtful, engine.from(certain_until_), broadcast(drift_))
      .template to_dataset<std::int64_t>();
}

template <class T>
void Margins<T>::settle(const Dataset<std::int64_t>& indices, const Matrix<double>& centres) {
  auto assign = [](auto ctx, auto point, auto index, auto centres, auto drift) {
    const auto [label, margin] = yoke::nearest_with_margin(ctx, point, centres);
    return yoke::make<Settled>(index, label, (drift[label] + margin) / slack);
  };
  const Dataset<Dense<T>> points = indices.size() == points_.size() ? points_ : points_.take(indices);
  points.transform(assign, indices, broadcast(Centres(centres)), broadcast(drift_))
      .for_each_run([&](const auto& for_records) {
        for_records([&](const Settled& point) {
          labels_[point.index] = point.label;
          certain_until_[point.index] = point.certain_until;
        });
        return [] {};
      });
}

template <class T>
Shortcut<T>::Shortcut(const Dataset<Dense<T>>& points, const KMeansOptions& options) : points_(points) {
  if (options.algorithm == KMeansOptions::Algorithm::Lloyd || !points.source()->in_memory() ||
      points.size() < least_points || std::int64_t{options.k} * points.columns() < least_products || options.k < 16) {
    return;
  }
  std::vector<std::int64_t> spread(sample_points);
  for (std::int64_t i = 0; i < sample_points; ++i) spread[i] = i * (points.size() / sample_points);
  sample_.emplace(points.take(points.engine().from(spread)).cache());
}

template <class T>
std::optional<Dataset<int>> Shortcut<T>::labels(const Matrix<double>& centres, const std::vector<double>& seconds) {
  if (!sample_) return {};
  if (all_) {
    slower_in_a_row_ = seconds.back() > plain_seconds_ ? slower_in_a_row_ + 1 : 0;
    if (slower_in_a_row_ < 4) return all_->labels(centres);
    sample_.reset();
    all_.reset();
    return {};
  }
  sample_->labels(centres);
  if (sample_->share_computed() > 0.5) return {};
  plain_seconds_ = std::ranges::min(seconds);
  return all_.emplace(points_).labels(centres);
}

template <class T>
std::optional<Dataset<int>> Shortcut<T>::known_labels(const Matrix<double>& centres) {
  return all_ ? std::optional(all_->labels(centres)) : std::nullopt;
}

template class Shortcut<float>;
template class Shortcut<double>;

}  // namespace yoke::kmeans_parts
