#pragma once

// Picking points from a dataset in one pass.

#include <algorithm>
#include <limits>
#include <vector>

#include "yoke/yoke.hpp"

namespace yoke::kmeans_parts {

struct Pick {
  double score;
  std::int64_t index;
};

inline constexpr double unpicked = std::numeric_limits<double>::infinity();

/// Keeps the least score; of equals, the earliest point.
inline constexpr auto least_score = yoke::combiner(Pick{unpicked, -1}, [](auto a, auto b) {
  const auto& [score_a, index_a] = a;
  const auto& [score_b, index_b] = b;
  const auto b_wins = (score_b < score_a) | ((score_b == score_a) & (index_b < index_a));
  return yoke::make<Pick>(yoke::select(b_wins, score_b, score_a), yoke::select(b_wins, index_b, index_a));
});

struct Draw {
  std::uint64_t seed;
  std::uint64_t buckets;
  bool farthest;
};

/// Deals the points into random buckets and picks one from each: the farthest from `centres`, or one at random with
/// odds in proportion to its squared distance. A point that lies on a centre is never picked. Best scores first.
template <class T>
std::vector<Pick> pick_far_points(const Dataset<Dense<T>>& points, const Matrix<double>& centres, const Draw& draw) {
  auto offer = [](auto ctx, auto point, auto centres, auto draw) {
    const auto& [seed, buckets, farthest] = draw;
    const auto distance = yoke::squared_distance(point, centres[yoke::nearest(ctx, point, centres)]);
    const auto bucket = (yoke::random_bits(seed, ctx.index()) >> 32) * buckets >> 32;
    const auto score = yoke::select(farthest, -distance, yoke::random_uniform(~seed, ctx.index()) / distance);
    ctx.emit(bucket, yoke::make<Pick>(yoke::select(distance > 0, score, unpicked), ctx.index()));
  };
  std::vector<Pick> picks = points.map(offer, yoke::broadcast(Centres(centres)), yoke::broadcast(draw))
                                .reduce_to_index(static_cast<std::int64_t>(draw.buckets), least_score);
  std::erase_if(picks, [](const Pick& pick) { return pick.index < 0; });
  std::ranges::sort(picks, {}, [](const Pick& pick) { return std::pair(pick.score, pick.index); });
  return picks;
}

template <class T>
Matrix<double> points_at(const Dataset<Dense<T>>& points, const std::vector<std::int64_t>& indices) {
  Matrix<double> rows(std::ssize(indices), points.columns());
  for (std::int64_t i = 0; i < rows.rows(); ++i)
    std::ranges::copy(points.collect(indices[i], 1).values(), rows[i].begin());
  return rows;
}

}  // namespace yoke::kmeans_parts
