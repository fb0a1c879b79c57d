// The screen of yoke::nearest on the host, compiled for each instruction set and chosen at run time.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/screen.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "base/arithmetic.hpp"
#include "yoke/nearest.hpp"

HWY_BEFORE_NAMESPACE();
namespace yoke::detail {
namespace HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int tile_points = 4;

/// Centres and scales a point into `x`, and returns its squared length.
template <class T>
HWY_INLINE float centre(const T* point, const HostCentres& centres, float* HWY_RESTRICT x) {
  const hn::CappedTag<T, 8> from;
  const hn::Rebind<float, decltype(from)> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  const int columns = centres.columns();
  float length2 = 0;
  int j = 0;
  if (columns >= lanes) {
    auto squares = hn::Zero(d);
    for (; j + lanes <= columns; j += lanes) {
      auto some = hn::Zero(d);
      if constexpr (std::is_same_v<T, float>) {
        some = hn::MulAdd(hn::LoadU(d, point + j), hn::Set(d, centres.limits.float_scale),
                          hn::LoadU(d, centres.shifts.data() + j));
      } else {
        const auto difference = hn::Sub(hn::LoadU(from, point + j), hn::LoadU(from, centres.origin.data() + j));
        some = hn::DemoteTo(d, hn::Mul(difference, hn::Set(from, centres.limits.scale)));
      }
      hn::StoreU(some, d, x + j);
      squares = hn::MulAdd(some, some, squares);
    }
    length2 = hn::GetLane(hn::SumOfLanes(d, squares));
  }
  for (; j < columns; ++j) {
    x[j] = centres.centred(point[j], j);
    length2 += x[j] * x[j];
  }
  return length2;
}

/// The standings of a few points, with a centre in each lane.
template <int most_lanes>
struct Ranking {
  using Floats = hn::CappedTag<float, most_lanes>;
  using Ints = hn::RebindToSigned<Floats>;

  hn::Vec<Floats> best[tile_points];
  hn::Vec<Floats> second[tile_points];
  hn::Vec<Ints> nearest[tile_points];
  /// Points that come later. They are fetched meanwhile, so many bytes for each column.
  const char* later;
  std::int64_t later_step;

  /// Ranks `count` vectors of centres from centre `first` on.
  template <int count>
  HWY_INLINE void rank(const float* x, const HostCentres& centres, int first) {
    const Floats d;
    const int lanes = static_cast<int>(hn::Lanes(d));
    const std::int64_t size = centres.columns();
    const float* columns[count];
    hn::Vec<Floats> scores[count][tile_points];
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
      const unsigned centre = first + i * lanes;
      columns[i] = centres.panels.data() + (size + 1) * (centre - centre % panel_centres) + centre % panel_centres;
#pragma GCC unroll 4
      for (auto& score : scores[i]) score = hn::LoadU(d, columns[i]);
    }
    auto add_column = [&](auto& sums, std::int64_t j) HWY_ATTR {
#pragma GCC unroll 4
      for (int i = 0; i < count; ++i) {
        const auto column = hn::LoadU(d, columns[i] + (j + 1) * panel_centres);
#pragma GCC unroll 4
        for (int p = 0; p < tile_points; ++p) sums[i][p] = hn::MulAdd(hn::Set(d, x[p * size + j]), column, sums[i][p]);
      }
    };
    // One vector of centres gives too few chains of multiply-adds, so its odd columns have their own.
    hn::Vec<Floats> odd[1][tile_points] = {{hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)}};
    std::int64_t j = 0;
    for (; j + 1 < size; j += 2) {
      __builtin_prefetch(later + j * later_step, 0, 2);
      add_column(scores, j);
      if constexpr (count == 1) {
        add_column(odd, j + 1);
      } else {
        add_column(scores, j + 1);
      }
    }
    if (j < size) add_column(scores, j);
#pragma GCC unroll 4
    for (int p = 0; p < tile_points; ++p) {
      if constexpr (count == 1) scores[0][p] = hn::Add(scores[0][p], odd[0][p]);
#pragma GCC unroll 4
      for (int i = 0; i < count; ++i) {
        const auto better = hn::RebindMask(Ints(), hn::Lt(scores[i][p], best[p]));
        nearest[p] = hn::IfThenElse(better, hn::Iota(Ints(), first + i * lanes), nearest[p]);
        second[p] = hn::Min(second[p], hn::Max(best[p], scores[i][p]));
        best[p] = hn::Min(best[p], scores[i][p]);
      }
    }
  }

  /// Equal scores in two lanes, or a NaN, leave the second no better than the best.
  HWY_INLINE void conclude(int p, Screened& result) const {
    const Floats d;
    const auto least = hn::MinOfLanes(d, best[p]);
    const auto wins = hn::Eq(best[p], least);
    const auto next = hn::MinOfLanes(d, hn::IfThenElse(wins, second[p], best[p]));
    HWY_ALIGN int labels[panel_centres];
    hn::Store(nearest[p], Ints(), labels);
    const bool is_sole = hn::CountTrue(d, wins) == 1;
    result.nearest = is_sole ? labels[hn::FindFirstTrue(d, wins)] : 0;
    result.best = hn::GetLane(least);
    result.second = is_sole ? hn::GetLane(next) : result.best;
  }

  template <class T>
  static HWY_INLINE void screen(const float* x, const T* later, const HostCentres& centres, Screened* results) {
    const int lanes = static_cast<int>(hn::Lanes(Floats()));
    Ranking all;
    all.later = reinterpret_cast<const char*>(later);
    all.later_step = tile_points * sizeof(T);
#pragma GCC unroll 4
    for (int p = 0; p < tile_points; ++p) {
      all.best[p] = all.second[p] = hn::Set(Floats(), std::numeric_limits<float>::infinity());
      all.nearest[p] = hn::Zero(Ints());
    }
    int first = 0;
    if constexpr (most_lanes == panel_centres) {
      // Only a machine with 16 lanes has the registers for four.
      for (; lanes == 16 && first + 3 * lanes < centres.rows(); first += 4 * lanes) all.rank<4>(x, centres, first);
      for (; first + lanes < centres.rows(); first += 2 * lanes) all.rank<2>(x, centres, first);
    }
    for (; first < centres.rows(); first += lanes) all.rank<1>(x, centres, first);
#pragma GCC unroll 4
    for (int p = 0; p < tile_points; ++p) all.conclude(p, results[p]);
  }
};

/// `x` and `results` have room for whole tiles.
template <class T>
HWY_INLINE void screen_any(const T* points, int count, const HostCentres& centres, float* x, Screened* results) {
  const std::int64_t columns = centres.columns();
  for (int p = 0; p < count; ++p) results[p].length2 = centre(points + p * columns, centres, x + p * columns);
  for (int p = 0; p < count; p += tile_points) {
    // Narrow vectors give up their least lane sooner.
    if (centres.rows() <= 8) {
      Ranking<8>::screen(x + p * columns, points + (count + p) * columns, centres, results + p);
    } else {
      Ranking<panel_centres>::screen(x + p * columns, points + (count + p) * columns, centres, results + p);
    }
  }
}
void screen_floats(const float* points, int count, const HostCentres& centres, float* x, Screened* results) {
  screen_any(points, count, centres, x, results);
}
void screen_doubles(const double* points, int count, const HostCentres& centres, float* x, Screened* results) {
  screen_any(points, count, centres, x, results);
}

}  // namespace HWY_NAMESPACE
}  // namespace yoke::detail
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

HWY_EXPORT(screen_floats);
HWY_EXPORT(screen_doubles);

template <class T>
void ScreenedAhead::refill(const T* point, HostCentres centres, std::span<const std::byte> rows) {
  constexpr std::int64_t tile = HWY_NAMESPACE::tile_points;
  constexpr std::int64_t cached_numbers = 4096;
  const std::int64_t columns = std::max(centres.columns(), 1);
  const auto offset = reinterpret_cast<std::uintptr_t>(point) - reinterpret_cast<std::uintptr_t>(rows.data());
  const auto left = static_cast<std::int64_t>(offset < rows.size() ? (rows.size() - offset) / sizeof(T) / columns : 0);
  const std::int64_t most = std::clamp<std::int64_t>(cached_numbers / columns / tile * tile, tile, most_points);
  const std::int64_t wanted = is_expected(point, centres) ? std::min<std::int64_t>(2L * count_, most) : 1;
  count_ = static_cast<int>(std::max<std::int64_t>(std::min(wanted, left), 1));
  taken_ = 0;
  serial_ = centres.limits.serial;
  centred_.resize(std::max<std::size_t>(centred_.size(), round_up(count_, tile) * columns));
  if constexpr (std::is_same_v<T, float>) {
    HWY_DYNAMIC_DISPATCH(screen_floats)(point, count_, centres, centred_.data(), results_.data());
  } else {
    HWY_DYNAMIC_DISPATCH(screen_doubles)(point, count_, centres, centred_.data(), results_.data());
  }
}
template void ScreenedAhead::refill(const float*, HostCentres, std::span<const std::byte>);
template void ScreenedAhead::refill(const double*, HostCentres, std::span<const std::byte>);

}  // namespace yoke::detail
#endif
