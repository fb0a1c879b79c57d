#pragma once

// The nearest of many centres, as double arithmetic finds it, at the speed of float dot products.
//
// |x - c|^2 = |x|^2 + 2 (|c|^2 / 2 - x.c), so the centre with the least *score* |c|^2 / 2 - x.c is the nearest. Scores
// cancel badly far from the origin, so they are taken on centred data, and only screen: where rounding could have
// put two centres in the wrong order, their true distances decide.

#include <array>
#include <limits>
#include <memory>
#include <span>
#include <type_traits>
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
  float length2;  // |x|^2
};

inline constexpr int panel_centres = 16;

struct ScreenLimits {
  double scale;          // a power of two that brings the centres near 1
  float float_scale;     // the same, or NaN
  float rounding;        // a score is wrong by at most this times |x|^2 / 2 + |c|^2
  float radius2;         // the greatest |c|^2
  std::uint64_t serial;  // differs between Centres of different content
};

template <class Exact, class Origin, class Directions, class Floats, class Limits>
struct CentresView {
  Exact exact;
  Origin origin;
  Floats shifts;          // -origin, scaled; NaN where that is no float
  Directions directions;  // -c, centred and scaled
  Floats biases;          // |c|^2 / 2 less its share of the rounding, so that a score errs low
  Floats panels;          // for the host: each holds its centres' biases, then each of their columns
  Limits limits;

  auto rows() const { return exact.rows(); }
  int columns() const { return exact.columns(); }
  template <class Index>
  auto operator[](const Index& centre) const {
    return exact[centre];
  }

  /// A point's number in column `j`, centred and scaled with one rounding. A NaN leaves the point to true distances.
  template <class Number, class Index>
  auto centred(const Number& number, const Index& j) const {
    const auto& [scale, float_scale, rounding, radius2, serial] = limits;
    if constexpr (std::is_same_v<ir::Plain<Number>, float>) {
      return yoke::fma(number, float_scale, shifts[j]);
    } else {
      return yoke::cast<float>((number - origin[j]) * scale);
    }
  }
};

using HostCentres = CentresView<MatrixView<double>, Row<double>, MatrixView<float>, Row<float>, ScreenLimits>;

/// The host screens several points at once, since one would leave its vector units waiting. While a functor asks for
/// one row after another, it gets twice as many ahead each time.
class ScreenedAhead {
 public:
  static constexpr int most_points = 64;

  template <class T>
  Screened screen(const T* point, const HostCentres& centres, std::span<const std::byte> rows) {
    if (taken_ == count_ || !is_expected(point, centres)) refill(point, centres, rows);
    next_ = point + centres.columns();
    return results_[taken_++];
  }

 private:
  bool is_expected(const void* point, const HostCentres& centres) const {
    return point == next_ && centres.limits.serial == serial_;
  }
  /// A copy of the view lets the caller's stay in registers.
  template <class T>
  void refill(const T* point, HostCentres centres, std::span<const std::byte> rows);

  const void* next_ = nullptr;
  std::uint64_t serial_ = 0;
  int taken_ = 0;
  int count_ = 0;
  std::array<Screened, most_points> results_{};
  std::vector<float> centred_;
};

template <class Context, class Point, class View>
auto screen(const Context& ctx, const Point& x, const View& centres) {
  constexpr float far = std::numeric_limits<float>::infinity();
  auto result = ctx.var(Screened{0, far, far, 0});
  auto& [nearest, best, second, length2] = result;
  length2 = yoke::dot(x, x);
  for (auto c : ctx.range(centres.rows())) {
    auto score = centres.biases[c];
    for (auto j : ctx.range(x.size())) score = yoke::fma(x[j], centres.directions[c][j], score);
    second = yoke::min(second, yoke::max(best, score));
    nearest = yoke::select(score < best, c, nearest);
    best = yoke::min(best, score);
  }
  return result;
}

/// Calls `use` with the point, centred and scaled.
template <class Context, class Point, class View, class Use>
auto with_centred(const Context& ctx, const Point& point, const View& centres, const Use& use) {
  auto x = ctx.array(centres.columns(), 0.0F);
  for (auto j : ctx.range(x.size())) x[j] = centres.centred(point[j], j);
  return use(x);
}

/// Of the centres whose score is not above `limit`, finds the nearest by true distances.
template <class Context, class Point, class Centred, class View, class Limit, class Index>
void recheck(const Context& ctx, const Point& point, const Centred& x, const View& centres, const Limit& limit,
             Index& answer) {
  auto least = ctx.var(std::numeric_limits<double>::infinity());
  for (auto c : ctx.range(centres.rows())) {
    if (centres.biases[c] + yoke::dot(x, centres.directions[c]) > limit) continue;
    auto distance = ctx.var(0.0);
    for (auto j : ctx.range(x.size())) {
      const auto difference = point[j] - centres.exact[c][j];
      distance += difference * difference;
    }
    answer = yoke::select(distance < least, c, answer);
    least = yoke::min(least, distance);
  }
}

/// Gives `finish` the label, the scores and the limit. Where the screen leaves doubt, it calls `recheck(limit, label)`.
template <class Context, class Scores, class View, class Recheck, class Finish>
auto settle(const Context& ctx, const Scores& screened, const View& centres, const Recheck& recheck,
            const Finish& finish) {
  const auto& [found, best, second, length2] = screened;
  const auto& [scale, float_scale, rounding, radius2, serial] = centres.limits;
  // |c|^2 <= 2 |x|^2 + 2 |x - c|^2 bounds the winner's length, so one distant centre does not blunt the screen.
  const auto winner2 = yoke::min(radius2, 4.5F * (length2 + best));
  const auto limit = best + rounding * (length2 + 2 * winner2) + 1e-30F;
  auto label = ctx.var(found);
  ctx.when(!(second > limit), [&] { recheck(limit, label); });  // also where there is a NaN
  return finish(label, screened, limit);
}

template <class Context, class Point, class View, class Finish>
auto search(const Context& ctx, const Point& point, const View& centres, const Finish& finish) {
  if (point.size() != centres.columns())
    throw UsageError("yoke::nearest needs a point with as many columns as the centres");
  using Number = typename Point::value_type;
  if constexpr (Context::on_host && (std::is_same_v<Number, float> || std::is_same_v<Number, double>)) {
    Workspace& workspace = ctx.workspace();
    if (!workspace.screened_ahead) workspace.screened_ahead = std::make_shared<ScreenedAhead>();
    auto& ahead = *static_cast<ScreenedAhead*>(workspace.screened_ahead.get());
    auto again = [&](float limit, int& label) {
      detail::with_centred(ctx, point, centres,
                           [&](const auto& x) { detail::recheck(ctx, point, x, centres, limit, label); });
    };
    return detail::settle(ctx, ahead.screen(point.data(), centres, workspace.rows), centres, again, finish);
  } else {
    return detail::with_centred(ctx, point, centres, [&](const auto& x) {
      auto again = [&](const auto& limit, auto& label) { detail::recheck(ctx, point, x, centres, limit, label); };
      return detail::settle(ctx, detail::screen(ctx, x, centres), centres, again, finish);
    });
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
        share(exact_),  share(origin_), share(shifts_), share(directions_),
        share(biases_), share(panels_), share(limits_)};
  }

 private:
  Matrix<double> exact_;
  std::vector<double> origin_;
  std::vector<float> shifts_;
  Matrix<float> directions_;
  std::vector<float> biases_;
  std::vector<float> panels_;
  detail::ScreenLimits limits_{};
};

/// A pair: what yoke::nearest gives, and a distance by which every other centre is certainly farther, which may be 0.
template <class Context, class Point, class View>
auto nearest_with_margin(const Context& ctx, const Point& point, const View& centres) {
  return detail::search(ctx, point, centres, [&](const auto& label, const auto& screened, const auto& limit) {
    const auto& [found, best, second, length2] = screened;
    const auto& [scale, float_scale, rounding, radius2, serial] = centres.limits;
    // The factors cover the rounding of these lines themselves.
    const auto others = yoke::sqrt(yoke::max(length2 * (1 - 4 * rounding) + 2 * second, 0.0F)) * 0.99999F;
    const auto own = yoke::sqrt(length2 * (1 + 4 * rounding) + 2 * limit) * 1.00001F;
    return std::pair(label, yoke::select((second > limit) & (others > own), (others - own) / scale, 0.0));
  });
}

/// The index of the centre nearest to `point`; of equals, the lowest. It is the same on every device.
template <class Context, class Point, class View>
auto nearest(const Context& ctx, const Point& point, const View& centres) {
  return detail::search(ctx, point, centres, [](const auto& label, const auto&... /*rest*/) { return label; });
}

}  // namespace yoke
