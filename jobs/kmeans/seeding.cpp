// k-means++ (Arthur and Vassilvitskii) in its greedy form. On large inputs it chooses among weighted candidates that a
// few parallel passes have sampled, as in k-means|| (Bahmani et al.).

#include "seeding.hpp"

#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include "sampling.hpp"

namespace yoke::kmeans_parts {
namespace {

/// The points, and points x k x columns, up to which choosing among all of them takes milliseconds.
constexpr std::int64_t few_points = 20'000;
constexpr double little_work = 2e7;
constexpr int sampling_rounds = 3;
constexpr std::int64_t numbers_for_a_thread = 50'000;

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

/// The rows chosen so far, each with the rows that are nearest to it.
class Cells {
 public:
  Cells(const Matrix<double>& rows, const std::vector<double>& weights, std::int64_t first)
      : rows_(rows), weights_(weights), distances_(weights.size()), cells_{{first}} {
    for (std::int64_t i = 0; i < rows.rows(); ++i) join(cells_.back(), i, squared_distance(rows[i], rows[first]));
  }

  /// Weight x squared distance.
  double cost(std::int64_t i) const { return weights_[i] * distances_[i]; }

  double saving(std::int64_t row) const {
    double saved = 0;
    for (const Cell& cell : cells_) {
      if (!may_lose_to(cell, row)) continue;
      for (const std::int64_t i : cell.members)
        saved += weights_[i] * std::max(distances_[i] - squared_distance(rows_[i], rows_[row]), 0.0);
    }
    return saved;
  }

  void choose(std::int64_t row) {
    Cell added{row};
    for (Cell& cell : cells_) {
      if (!may_lose_to(cell, row)) continue;
      cell.reach = 0;
      for (const std::int64_t i : std::exchange(cell.members, {})) {
        const double distance = squared_distance(rows_[i], rows_[row]);
        join(distance < distances_[i] ? added : cell, i, std::min(distance, distances_[i]));
      }
    }
    cells_.push_back(std::move(added));
  }

 private:
  struct Cell {
    std::int64_t centre;
    std::vector<std::int64_t> members = {};
    /// The greatest of their squared distances.
    double reach = 0;
  };

  void join(Cell& cell, std::int64_t i, double distance) {
    distances_[i] = distance;
    cell.members.push_back(i);
    cell.reach = std::max(cell.reach, distance);
  }
  /// A row more than twice as far from the centre as any member is nearer to none of them.
  bool may_lose_to(const Cell& cell, std::int64_t row) const {
    return cell.reach > 0 && squared_distance(rows_[cell.centre], rows_[row]) < 4 * cell.reach;
  }

  const Matrix<double>& rows_;
  const std::vector<double>& weights_;
  std::vector<double> distances_;
  std::vector<Cell> cells_;
};

/// Each step draws a few rows with odds of weight x squared distance, and keeps the one that lowers the cost most.
std::vector<std::int64_t> plus_plus(const Engine& engine, const Matrix<double>& rows,
                                    const std::vector<double>& weights, int k, std::uint64_t seed) {
  if (auto distinct = distinct_rows(rows); std::ssize(distinct) <= k) return distinct;
  std::vector<double> odds(weights.size());
  std::partial_sum(weights.begin(), weights.end(), odds.begin());
  auto draw = [&, draws = std::uint64_t{0}]() mutable {
    return std::lower_bound(odds.begin(), odds.end() - 1, yoke::random_uniform(seed, ++draws) * odds.back()) -
           odds.begin();
  };
  std::vector<std::int64_t> chosen{draw()};
  Cells cells(rows, weights, chosen.front());
  std::vector<std::int64_t> trials(2 + static_cast<int>(std::log(k)));
  std::vector<double> savings(trials.size());
  while (std::ssize(chosen) < k) {
    double total = 0;
    for (std::int64_t i = 0; i < rows.rows(); ++i) odds[i] = total += cells.cost(i);
    if (total == 0) break;
    std::ranges::generate(trials, std::ref(draw));
    engine.parallel_for(std::ssize(trials), 1 + numbers_for_a_thread / std::ssize(rows.values()),
                        [&](auto begin, auto end) {
                          for (auto i = begin; i < end; ++i) savings[i] = cells.saving(trials[i]);
                        });
    chosen.push_back(trials[std::ranges::max_element(savings) - savings.begin()]);
    cells.choose(chosen.back());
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
    return points_at(points, plus_plus(points.engine(), Matrix<double>(points.collect()), weights, k, seed));
  }
  const std::vector<std::int64_t> indices = sample_candidates(points, k, seed);
  const Centres candidates(points_at(points, indices));
  auto vote = [](auto ctx, auto point, auto centres) { ctx.emit(yoke::nearest(ctx, point, centres), 1.0); };
  const auto weights =
      points.map(vote, yoke::broadcast(candidates)).reduce_to_index(std::ssize(indices), yoke::sum<double>);
  std::vector<std::int64_t> chosen = plus_plus(points.engine(), candidates.matrix(), weights, k, seed);
  for (std::int64_t& place : chosen) place = indices[place];
  return points_at(points, chosen);
}

template Matrix<double> random_start(const Dataset<Dense<float>>&, int, std::uint64_t);
template Matrix<double> random_start(const Dataset<Dense<double>>&, int, std::uint64_t);
template Matrix<double> plus_plus_start(const Dataset<Dense<float>>&, int, std::uint64_t);
template Matrix<double> plus_plus_start(const Dataset<Dense<double>>&, int, std::uint64_t);

}  // namespace yoke::kmeans_parts
