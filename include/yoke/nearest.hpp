#pragma once

// The nearest of many centres, as double arithmetic finds it, at the speed of float dot products.
//
// |x - c|^2 = |x|^2 + 2 (|c|^2 / 2 - x.c), so the centre with the least *score* |c|^2 / 2 - x.c is the nearest. Scores
// cancel badly far from the origin, so they are taken on centred data, and only screen: where rounding could have
// put two centres in the wrong order, their true distances decide.

#include <limits>
#include <utility>
#include <vector>

#include "yoke/context.hpp"
#include "yoke/distance.hpp"
#include "yoke/matrix.hpp"
#include "yoke/structs.hpp"

namespace yoke {
namespace detail {

struct Screened {
  int nearest;
  float best;
  float second;
};

inline constexpr int panel_centres = 16;

/// The screen with SIMD across centres. Each of `panels` holds its centres' biases, then each of their columns.
Screened screen_panels(Row<float> point, Row<float> panels);

struct ScreenLimits {
  double scale;    // a power of two that brings the centres near 1
  float rounding;  // a score is wrong by at most this times |x|^2 / 2 + |c|^2
  float radius2;   // the greatest |c|^2
};

template <class Exact, class Origin, class Directions, class Floats, class Limits>
struct CentresView {
  Exact exact;
  Origin origin;
  Directions directions;  // -c, centred and scaled
  Floats biases;          // |c|^2 / 2 less its share of the rounding, so that a score errs low
  Floats panels;
  Limits limits;

  auto rows() const { return exact.rows(); }
  int columns() const { return exact.columns(); }
  template <class Index>
  auto operator[](const Index& centre) const {
    return exact[centre];
  }
};

template <class Context, class Point, class View>
auto screen(const Context& ctx, const Point& x, const View& centres) {
  if constexpr (Context::on_host) {
    return screen_panels({x.data(), x.size()}, centres.panels);
  } else {
    constexpr float far = std::numeric_limits<float>::infinity();
    auto result = ctx.var(Screened{0, far, far});
    auto& [nearest, best, second] = result;
    for (auto c : ctx.range(centres.rows())) {
      auto score = centres.biases[c];
      for (auto j : ctx.range(x.size())) score = yoke::fma(x[j], centres.directions[c][j], score);
      second = yoke::min(second, yoke::max(best, score));
      nearest = yoke::select(score < best, c, nearest);
      best = yoke::min(best, score);
    }
    return result;
  }
}

}  // namespace detail

/// Centres prepared for yoke::nearest. Broadcast them; a functor can also read them as it would a matrix.
class Centres {
 public:
  /// Throws UsageError if there are none.
  explicit Centres(Matrix<double> centres);

  const Matrix<double>& matrix() const { return exact_; }

  template <class Share>
  auto view(const Share& share) const {
    return detail::CentresView<decltype(share(exact_)), decltype(share(origin_)), decltype(share(directions_)),
                               decltype(share(biases_)), decltype(share(limits_))>{
        share(exact_), share(origin_), share(directions_), share(biases_), share(panels_), share(limits_)};
  }

 private:
  Matrix<double> exact_;
  std::vector<double> origin_;
  Matrix<float> directions_;
  std::vector<float> biases_;
  std::vector<float> panels_;
  detail::ScreenLimits limits_{};
};

/// A pair: what yoke::nearest gives, and a distance by which every other centre is certainly farther, which may be 0.
template <class Context, class Point, class View>
auto nearest_with_margin(const Context& ctx, const Point& point, const View& centres) {
  const int columns = centres.columns();
  if (point.size() != columns) throw UsageError("yoke::nearest needs a point with as many columns as the centres");
  const auto& [scale, rounding, radius2] = centres.limits;
  auto x = ctx.array(columns, 0.0F);
  for (auto j : ctx.range(columns)) x[j] = yoke::cast<float>((point[j] - centres.origin[j]) * scale);
  const auto length2 = yoke::dot(x, x);

  auto [found, best, second] = detail::screen(ctx, x, centres);
  // |c|^2 <= 2 |x|^2 + 2 |x - c|^2 bounds the winner's length, so one distant centre does not blunt the screen.
  const auto winner2 = yoke::min(radius2, 4.5F * (length2 + best));
  const auto limit = best + rounding * (length2 + 2 * winner2) + 1e-30F;
  auto answer = ctx.var(found);
  ctx.when(!(second > limit), [&] {  // also where an overflow has left NaN
    auto least = ctx.var(std::numeric_limits<double>::infinity());
    for (auto c : ctx.range(centres.rows())) {
      if (centres.biases[c] + yoke::dot(x, centres.directions[c]) > limit) continue;
      auto distance = ctx.var(0.0);
      for (auto j : ctx.range(columns)) {
        const auto difference = point[j] - centres.exact[c][j];
        distance += difference * difference;
      }
      answer = yoke::select(distance < least, c, answer);
      least = yoke::min(least, distance);
    }
  });
  // The factors cover the rounding of these lines themselves.
  const auto others = yoke::sqrt(yoke::max(length2 * (1 - 4 * rounding) + 2 * second, 0.0F)) * 0.99999F;
  const auto own = yoke::sqrt(length2 * (1 + 4 * rounding) + 2 * limit) * 1.00001F;
  return std::pair(answer, yoke::select((second > limit) & (others > own), (others - own) / scale, 0.0));
}

/// The index of the centre nearest to `point`; of equals, the lowest. It is the same on every device.
template <class Context, class Point, class View>
auto nearest(const Context& ctx, const Point& point, const View& centres) {
  return yoke::nearest_with_margin(ctx, point, centres).first;
}

}  // namespace yoke
