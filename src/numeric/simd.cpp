// The host's vector primitives, compiled for each instruction set and chosen at run time.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/simd.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "yoke/nearest.hpp"
#include "yoke/text.hpp"

HWY_BEFORE_NAMESPACE();
namespace yoke::detail {
namespace HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D, class T>
hn::Vec<D> load_as(D d, const T* from) {
  if constexpr (std::is_same_v<T, hn::TFromD<D>>) {
    return hn::LoadU(d, from);
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, D>(), from));
  }
}

template <bool of_differences, class A, class B>
B sum_of_products(const A* a, const B* b, int size) {
  const hn::ScalableTag<B> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  int j = 0;
  for (; j + lanes <= size; j += lanes) {
    const auto x = load_as(d, a + j);
    const auto y = load_as(d, b + j);
    const auto sum = of_differences ? hn::MulAdd(hn::Sub(x, y), hn::Sub(x, y), even) : hn::MulAdd(x, y, even);
    even = odd;
    odd = sum;
  }
  B sum = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
  for (; j < size; ++j) sum += of_differences ? (a[j] - b[j]) * (a[j] - b[j]) : a[j] * b[j];
  return sum;
}

float dot_ff(const float* a, const float* b, int n) { return sum_of_products<false>(a, b, n); }
double dot_fd(const float* a, const double* b, int n) { return sum_of_products<false>(a, b, n); }
double dot_dd(const double* a, const double* b, int n) { return sum_of_products<false>(a, b, n); }
float distance_ff(const float* a, const float* b, int n) { return sum_of_products<true>(a, b, n); }
double distance_fd(const float* a, const double* b, int n) { return sum_of_products<true>(a, b, n); }
double distance_dd(const double* a, const double* b, int n) { return sum_of_products<true>(a, b, n); }

void add_scaled_dd(double* sums, double factor, const double* row, int size) {
  const hn::CappedTag<double, 4> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  int j = 0;
  for (; j + lanes <= size; j += lanes) {
    hn::StoreU(hn::Add(hn::LoadU(d, sums + j), hn::Mul(hn::Set(d, factor), hn::LoadU(d, row + j))), d, sums + j);
  }
  for (; j < size; ++j) sums[j] += factor * row[j];
}

using Floats = hn::CappedTag<float, panel_centres>;
using Ints = hn::RebindToSigned<Floats>;

struct Ranking {
  hn::Vec<Floats> best;
  hn::Vec<Floats> second;
  hn::Vec<Ints> nearest;
};

/// Ranks `count` vectors of centres from centre `first` on, in as many independent chains of multiply-adds.
template <int count>
HWY_INLINE void rank(Ranking& ranking, Row<float> point, const float* panels, int first) {
  const Floats d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  const float* columns[count];
  hn::Vec<Floats> scores[count];
  for (int i = 0; i < count; ++i) {
    const std::int64_t centre = first + i * lanes;
    columns[i] = panels + centre / panel_centres * panel_centres * (point.size() + 1) + centre % panel_centres;
    scores[i] = hn::LoadU(d, columns[i]);
  }
  for (std::int64_t j = 0; j < point.size(); ++j) {
    const auto x = hn::Set(d, point[j]);
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
      scores[i] = hn::MulAdd(x, hn::LoadU(d, columns[i] + (j + 1) * panel_centres), scores[i]);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < count; ++i) {
    const auto better = hn::RebindMask(Ints(), hn::Lt(scores[i], ranking.best));
    ranking.nearest = hn::IfThenElse(better, hn::Set(Ints(), first + i * lanes), ranking.nearest);
    ranking.second = hn::Min(ranking.second, hn::Max(ranking.best, scores[i]));
    ranking.best = hn::Min(ranking.best, scores[i]);
  }
}

Screened screen(Row<float> point, Row<float> panels) {
  const Floats d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  const int centres = panels.size() / (point.size() + 1);
  const auto far = hn::Set(d, std::numeric_limits<float>::infinity());
  Ranking ranking{far, far, hn::Zero(Ints())};
  int first = 0;
  for (; first + 4 * lanes <= centres; first += 4 * lanes) rank<4>(ranking, point, panels.data(), first);
  for (; first < centres; first += lanes) rank<1>(ranking, point, panels.data(), first);

  const auto best = hn::MinOfLanes(d, ranking.best);
  const auto lane = static_cast<int>(hn::FindFirstTrue(d, hn::Eq(ranking.best, best)));
  if (lane < 0) return {0, hn::GetLane(best), hn::GetLane(best)};  // a NaN
  const auto is_winner = hn::RebindMask(d, hn::Eq(hn::Iota(Ints(), 0), hn::Set(Ints(), lane)));
  const auto second = hn::MinOfLanes(d, hn::IfThenElse(is_winner, ranking.second, ranking.best));
  HWY_ALIGN int nearest[panel_centres];
  hn::Store(ranking.nearest, Ints(), nearest);
  return {nearest[lane] + lane, hn::GetLane(best), hn::GetLane(second)};
}

/// A bit for each of 64 bytes that is white space.
HWY_INLINE std::uint64_t space_bits(const std::uint8_t* bytes) {
  const hn::CappedTag<std::uint8_t, 64> d;
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
    const auto some = hn::LoadU(d, bytes + i);
    const auto is_control = hn::Lt(hn::Sub(some, hn::Set(d, '\t')), hn::Set(d, '\r' - '\t' + 1));
    std::uint64_t part = 0;
    hn::StoreMaskBits(d, hn::Or(is_control, hn::Eq(some, hn::Set(d, ' '))), reinterpret_cast<std::uint8_t*>(&part));
    bits |= part << i;
  }
  return bits;
}

int find_word_edges(Text text, bool starts_in_word, int* edges) {
  int count = 0;
  std::uint64_t space_before = starts_in_word ? 0 : 1;
  for (int at = 0; at < text.size(); at += 64) {
    const int size = std::min(64, text.size() - at);
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data() + at);
    std::array<std::uint8_t, 64> tail{};
    if (size < 64) bytes = std::copy_n(bytes, size, tail.data()) - size;
    const std::uint64_t spaces = space_bits(bytes);
    std::uint64_t turns = (spaces ^ (spaces << 1 | space_before)) & (~std::uint64_t{0} >> (64 - size));
    for (; turns != 0; turns &= turns - 1) edges[count++] = at + std::countr_zero(turns);
    space_before = spaces >> 63;
  }
  return count;
}

}  // namespace HWY_NAMESPACE
}  // namespace yoke::detail
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

HWY_EXPORT(dot_ff);
HWY_EXPORT(dot_fd);
HWY_EXPORT(dot_dd);
HWY_EXPORT(distance_ff);
HWY_EXPORT(distance_fd);
HWY_EXPORT(distance_dd);
HWY_EXPORT(add_scaled_dd);
HWY_EXPORT(screen);
HWY_EXPORT(find_word_edges);

int word_edges(Text text, bool starts_in_word, int* edges) {
  return HWY_DYNAMIC_DISPATCH(find_word_edges)(text, starts_in_word, edges);
}

float simd_dot(const float* a, const float* b, int size) { return HWY_DYNAMIC_DISPATCH(dot_ff)(a, b, size); }
double simd_dot(const float* a, const double* b, int size) { return HWY_DYNAMIC_DISPATCH(dot_fd)(a, b, size); }
double simd_dot(const double* a, const double* b, int size) { return HWY_DYNAMIC_DISPATCH(dot_dd)(a, b, size); }
float simd_squared_distance(const float* a, const float* b, int size) {
  return HWY_DYNAMIC_DISPATCH(distance_ff)(a, b, size);
}
double simd_squared_distance(const float* a, const double* b, int size) {
  return HWY_DYNAMIC_DISPATCH(distance_fd)(a, b, size);
}
double simd_squared_distance(const double* a, const double* b, int size) {
  return HWY_DYNAMIC_DISPATCH(distance_dd)(a, b, size);
}
void simd_add_scaled(double* sums, double factor, const double* row, int size) {
  HWY_DYNAMIC_DISPATCH(add_scaled_dd)(sums, factor, row, size);
}
Screened screen_panels(Row<float> point, Row<float> panels) { return HWY_DYNAMIC_DISPATCH(screen)(point, panels); }

}  // namespace yoke::detail
#endif
