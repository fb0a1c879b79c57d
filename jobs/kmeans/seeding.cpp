// k-means++ (Arthur and Vassilvitskii) in its greedy form. On large inputs it chooses among weighted candidates that a
// few parallel passes have sampled, as in k-means|| (Bahmani et al.).

#include "seeding.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "sampling.hpp"

namespace yoke::kmeans_parts {
namespace {

/// The points, and points x k x columns, up to which choosing among all of them takes milliseconds.
constexpr std::int64_t few_points = 20'000;
constexpr double little_work = 2e7;
constexpr int sampling_rounds = 3;

std::vector<std::int64_t> distinct_rows(const Matrix<double>& rows) {
  std::vector<std::int64_t> order(rows.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order,
                           [&](auto a, auto b) { return std::ranges::lexicographical_compare(rows[a], rows[b]); });
  order.erase(std::ranges::unique(order, [&](auto a, auto b) { return std::ranges::equal(rows[a], rows[b]); }).begin(),
              order.end());
  std::ranges::sort(order);
  return order;
}

/// Each step draws a few rows with odds of weight x squared distance, and keeps the one that lowers the cost most.
std::vector<std::int64_t> plus_plus(const Matrix<double>& rows, const std::vector<double>& weights, int k,
                                    std::uint64_t seed) {
  if (auto distinct = distinct_rows(rows); std::ssize(distinct) <= k) return distinct;
  std::vector<std::int64_t> chosen;
  std::vector<double> costs(weights.size(), unpicked);
  std::vector<double> odds(weights.size());
  std::vector<double> tried(weights.size());
  std::vector<double> kept(weights.size());
  std::partial_sum(weights.begin(), weights.end(), odds.begin());
  for (std::uint64_t draws = 0; std::ssize(chosen) < k && odds.back() > 0;) {
    const int trials = chosen.empty() ? 1 : 2 + static_cast<int>(std::log(k));
    double least = unpicked;
    chosen.push_back(0);
    for (int trial = 0; trial < trials; ++trial) {
      const double target = yoke::random_uniform(seed, ++draws) * odds.back();
      const std::int64_t row = std::lower_bound(odds.begin(), odds.end() - 1, target) - odds.begin();
      for (std::int64_t i = 0; i < rows.rows(); ++i) {
        tried[i] = std::min(costs[i], weights[i] * yoke::squared_distance(rows[i], rows[row]));
      }
      if (const double total = std::reduce(tried.begin(), tried.end()); trial == 0 || total < least) {
        least = total;
        chosen.back() = row;
        kept.swap(tried);
      }
    }
    costs.swap(kept);
    std::partial_sum(costs.begin(), costs.end(), odds.begin());
  }
  return chosen;
}

/// The indices of some 6k distinct points that cover the data, or of all the distinct points if there are fewer than k.
template <class T>
std::vector<std::int64_t> sample_candidates(const Dataset<Dense<T>>& points, int k, std::uint64_t seed) {
  std::vector<std::int64_t> indices{static_cast<std::int64_t>(yoke::random_bits(seed, 0) % points.size())};
  for (int round = 1; round <= sampling_rounds || std::ssize(indices) < k; ++round) {
    const Draw draw{yoke::random_bits(seed, round), 2 * static_cast<std::uint64_t>(k) + 8, false};
    const std::vector<Pick> picks = pick_far_points(points, points_at(points, indices), draw);
    if (picks.empty()) break;
    for (const Pick& pick : picks) indices.push_back(pick.index);
    std::vector<std::int64_t> distinct = distinct_rows(points_at(points, indices));
    for (std::int64_t& place : distinct) place = indices[place];
    indices = std::move(distinct);
  }
  return indices;
}

}  // namespace

// Floyd's algorithm.
template <class T>
Matrix<double> random_start(const Dataset<Dense<T>>& points, int k, std::uint64_t seed) {
  std::set<std::int64_t> indices;
  for (std::int64_t last = points.size() - k; last < points.size(); ++last) {
    const auto drawn = static_cast<std::int64_t>(yoke::random_bits(seed, last) % (last + 1));
    if (!indices.insert(drawn).second) indices.insert(last);
  }
  return points_at(points, {indices.begin(), indices.end()});
}

template <class T>
Matrix<double> plus_plus_start(const Dataset<Dense<T>>& points, int k, std::uint64_t seed) {
  const bool is_small =
      points.size() <= few_points && static_cast<double>(points.size()) * k * points.columns() <= little_work;
  if (is_small || points.size() <= 6 * std::int64_t{k}) {
    const std::vector<double> weights(points.size(), 1);
    return points_at(points, plus_plus(Matrix<double>(points.collect()), weights, k, seed));
  }
  const std::vector<std::int64_t> indices = sample_candidates(points, k, seed);
  const Centres candidates(points_at(points, indices));
  auto vote = [](auto ctx, auto point, auto centres) { ctx.emit(yoke::nearest(ctx, point, centres), 1.0); };
  const auto weights =
      points.map(vote, yoke::broadcast(candidates)).reduce_to_index(std::ssize(indices), yoke::sum<double>);
  std::vector<std::int64_t> chosen = plus_plus(candidates.matrix(), weights, k, seed);
  for (std::int64_t& place : chosen) place = indices[place];
  return points_at(points, chosen);
}

template Matrix<double> random_start(const Dataset<Dense<float>>&, int, std::uint64_t);
template Matrix<double> random_start(const Dataset<Dense<double>>&, int, std::uint64_t);
template Matrix<double> plus_plus_start(const Dataset<Dense<float>>&, int, std::uint64_t);
template Matrix<double> plus_plus_start(const Dataset<Dense<double>>&, int, std::uint64_t);

}  // namespace yoke::kmeans_parts
