// Lloyd's algorithm: assign each point to its nearest centre, move each centre to the mean of its points, and repeat.

#include "yoke/jobs/kmeans.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "margins.hpp"
#include "sampling.hpp"
#include "seeding.hpp"
#include "yoke/stopwatch.hpp"

namespace yoke {
namespace {

using namespace kmeans_parts;

/// Its square, summed over any number of points and columns, still fits in a double.
constexpr double largest_number = 1e140;

void check(const KMeansOptions& options, std::int64_t points, int columns) {
  if (options.k < 1) throw UsageError("k must be at least 1");
  if (options.restarts < 1) throw UsageError("the number of restarts must be at least 1");
  if (options.max_iterations < 0) throw UsageError("the number of iterations cannot be negative");
  if (std::isnan(options.tolerance) || options.tolerance < 0) throw UsageError("the tolerance must be 0 or more");
  if (columns == 0) throw InputError("the points have no columns");
  if (points < options.k) throw InputError(fmt::format("k is {}, but there are only {} points", options.k, points));
  if (options.start && (options.start->rows() != options.k || options.start->columns() != columns)) {
    throw InputError(fmt::format("the start has {} centres of {} columns, but k is {} and the points have {} columns",
                                 options.start->rows(), options.start->columns(), options.k, columns));
  }
}

/// How far the points lie from the first. Sums around it do not cancel far from the origin.
struct Spread {
  Matrix<double> first;
  double squares = 0;

  /// The mean of the columns' variances, given the sums of any clustering.
  double variance(const RowSums& clusters) const {
    const auto points = static_cast<double>(std::reduce(clusters.counts.begin(), clusters.counts.end()));
    Matrix<double> mean(1, first.columns());
    for (std::int64_t c = 0; c < clusters.sums.rows(); ++c) {
      for (int j = 0; j < first.columns(); ++j) mean[0][j] += clusters.sums[c][j] / points;
    }
    return std::max(squares / points - squared_distance(std::as_const(mean)[0], first[0]), 0.0) / first.columns();
  }
};

/// Throws InputError if a number is not finite, or too large to square.
template <class T>
Spread checked_spread(const Dataset<Dense<T>>& points) {
  if (points.size() == 0) return {};
  Spread spread{points_at(points, {0})};
  auto measure = [](auto ctx, auto point, auto first) { ctx.emit(yoke::squared_distance(point, first[0])); };
  spread.squares = points.map(measure, yoke::broadcast(spread.first)).reduce(yoke::sum<double>);
  const Row<double> first = std::as_const(spread.first)[0];
  if (spread.squares + yoke::dot(first, first) < largest_number * largest_number / 4) return spread;
  points.for_each([number = std::int64_t{0}](Row<T> point) mutable {
    ++number;
    const T* unfit = std::ranges::find_if_not(point, [](double x) { return std::abs(x) <= largest_number; });
    if (unfit == point.end()) return;
    throw InputError(fmt::format("point {}, column {} is {}; k-means needs finite numbers of at most {} in size",
                                 number, unfit - point.begin() + 1, *unfit, largest_number));
  });
  return spread;
}

template <class T>
Dataset<int> nearest_centres(const Dataset<Dense<T>>& points, const Matrix<double>& centres) {
  auto label = [](auto ctx, auto point, auto centres) { return yoke::nearest(ctx, point, centres); };
  return points.transform(label, yoke::broadcast(Centres(centres)));
}

/// Gives each empty cluster one of the points that lie farthest from their centres.
template <class T>
void refill_empty_clusters(const Dataset<Dense<T>>& points, const Matrix<double>& centres, RowSums& clusters) {
  const auto empty = static_cast<std::uint64_t>(std::ranges::count(clusters.counts, 0));
  if (empty == 0) return;
  for (const Pick& pick : pick_far_points(points, centres, {0, std::min<std::uint64_t>(64 * empty, 1 << 20), true})) {
    const std::int64_t to = std::ranges::find(clusters.counts, 0) - clusters.counts.begin();
    if (to == centres.rows()) return;
    const Matrix<double> point = points_at(points, {pick.index});
    std::int64_t from = 0;
    for (std::int64_t c = 1; c < centres.rows(); ++c) {
      if (squared_distance(point[0], centres[c]) < squared_distance(point[0], centres[from])) from = c;
    }
    const bool is_rounding = -pick.score <= 1e-26 * yoke::dot(point[0], point[0]);
    if (clusters.counts[from] < 2 || is_rounding) continue;
    for (int j = 0; j < centres.columns(); ++j) clusters.sums[from][j] -= clusters.sums[to][j] = point[0][j];
    clusters.counts[from] -= clusters.counts[to] = 1;
  }
}

template <class T>
RowSums add_up_clusters(const Dataset<Dense<T>>& points, const std::optional<Dataset<int>>& labels,
                        const Matrix<double>& centres) {
  auto assign = [](auto ctx, auto point, auto centres) { ctx.emit(yoke::nearest(ctx, point, centres), point); };
  auto as_labelled = [](auto ctx, auto point, auto label) { ctx.emit(label, point); };
  auto add_up = [&](const auto& mapped) { return mapped.reduce_to_index(centres.rows(), sum_rows(points.columns())); };
  RowSums clusters =
      labels ? add_up(points.map(as_labelled, *labels)) : add_up(points.map(assign, yoke::broadcast(Centres(centres))));
  refill_empty_clusters(points, centres, clusters);
  return clusters;
}

/// Returns the sum of the centres' squared moves.
double move_centres(Matrix<double>& centres, const RowSums& clusters) {
  const Matrix<double> means = clusters.means();
  double moved = 0;
  for (std::int64_t c = 0; c < centres.rows(); ++c) {
    for (int j = 0; j < centres.columns() && clusters.counts[c] > 0; ++j) {
      const double step = means[c][j] - std::exchange(centres[c][j], means[c][j]);
      // Devices add in different orders, which must not keep a finished run going.
      if (std::abs(step) > 0x1p-51 * std::abs(means[c][j])) moved += step * step;
    }
  }
  return moved;
}

struct Cluster {
  std::int64_t size;
  double inertia;
};

template <class T>
KMeansResult score(const Dataset<Dense<T>>& points, const Matrix<double>& centres,
                   const std::optional<Dataset<int>>& labels = {}) {
  KMeansResult result{centres,
                      labels ? points.engine().from(labels->collect()).cache() : nearest_centres(points, centres)};
  auto measure = [](auto ctx, auto point, auto label, auto centres) {
    ctx.emit(label, yoke::make<Cluster>(1, yoke::squared_distance(point, centres[label])));
  };
  for (const auto& [size, inertia] :
       points.map(measure, result.labels, yoke::broadcast(centres)).reduce_to_index(centres.rows(), sum<Cluster>)) {
    result.sizes.push_back(size);
    result.inertia += inertia;
  }
  return result;
}

template <class T>
KMeansResult lloyd(const Dataset<Dense<T>>& points, Matrix<double> centres, const KMeansOptions& options,
                   const Spread& spread) {
  std::vector<double> seconds;
  std::vector<double> moves;
  bool converged = false;
  Shortcut<T> shortcut(points, options);
  for (Stopwatch watch; !converged && std::ssize(seconds) < options.max_iterations;) {
    const RowSums clusters = add_up_clusters(points, shortcut.labels(centres, seconds), centres);
    moves.push_back(move_centres(centres, clusters));
    converged = moves.back() <= options.tolerance * spread.variance(clusters);
    seconds.push_back(watch.lap());
    if (options.on_iteration) options.on_iteration(static_cast<int>(seconds.size()));
  }
  KMeansResult result = score(points, centres, shortcut.known_labels(centres));
  result.iteration_seconds = std::move(seconds);
  result.converged = converged;
  result.moves = std::move(moves);
  return result;
}

/// The best result where the data has fewer distinct points than k: a centre on each, and the last repeated.
template <class T>
KMeansResult on_every_point(const Dataset<Dense<T>>& points, const Matrix<double>& distinct, int k) {
  Matrix<double> centres(k, points.columns());
  for (std::int64_t c = 0; c < k; ++c)
    std::ranges::copy(distinct[std::min(c, distinct.rows() - 1)], centres[c].begin());
  KMeansResult result = score(points, centres);
  result.converged = true;
  result.distinct_points = distinct.rows();
  return result;
}

}  // namespace

template <class T>
KMeansResult kmeans(const Dataset<Dense<T>>& points, const KMeansOptions& options) {
  check(options, points.size(), points.columns());
  const Spread spread = checked_spread(points);
  std::optional<KMeansResult> best;
  for (int run = 0; run < (options.start ? 1 : options.restarts); ++run) {
    const std::uint64_t seed = yoke::random_bits(options.seed, run);
    const Matrix<double> start = options.start ? *options.start
                                 : options.init == KMeansOptions::Init::Random
                                     ? random_start(points, options.k, seed)
                                     : plus_plus_start(points, options.k, seed);
    if (start.rows() < options.k) return on_every_point(points, start, options.k);
    KMeansResult result = lloyd(points, start, options, spread);
    if (!best || result.inertia < best->inertia) best = std::move(result);
  }
  if (std::ranges::count(best->sizes, 0) > 0) {
    const std::int64_t distinct = plus_plus_start(points, options.k, options.seed).rows();
    if (distinct < options.k) best->distinct_points = distinct;
  }
  return std::move(*best);
}

template <class T>
Dataset<int> kmeans_predict(const Dataset<Dense<T>>& points, const Matrix<double>& centres) {
  if (points.columns() != centres.columns()) {
    throw InputError(
        fmt::format("the points have {} columns, but the centres have {}", points.columns(), centres.columns()));
  }
  checked_spread(points);
  return nearest_centres(points, centres);
}

template KMeansResult kmeans(const Dataset<Dense<float>>&, const KMeansOptions&);
template KMeansResult kmeans(const Dataset<Dense<double>>&, const KMeansOptions&);
template Dataset<int> kmeans_predict(const Dataset<Dense<float>>&, const Matrix<double>&);
template Dataset<int> kmeans_predict(const Dataset<Dense<double>>&, const Matrix<double>&);

}  // namespace yoke
