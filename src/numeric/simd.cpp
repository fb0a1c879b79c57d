// The host's vector primitives, compiled for each instruction set and chosen at run time.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/simd.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "yoke/distance.hpp"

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

template <class T>
void add_row(double* sums, const T* row, int size) {
  const hn::ScalableTag<double> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  int j = 0;
  for (; j + lanes <= size; j += lanes) hn::StoreU(hn::Add(hn::LoadU(d, sums + j), load_as(d, row + j)), d, sums + j);
  for (; j < size; ++j) sums[j] += row[j];
}
void add_df(double* sums, const float* row, int n) { add_row(sums, row, n); }
void add_dd(double* sums, const double* row, int n) { add_row(sums, row, n); }

void add_scaled_dd(double* sums, double factor, const double* row, int size) {
  const hn::CappedTag<double, 4> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  int j = 0;
  for (; j + lanes <= size; j += lanes) {
    hn::StoreU(hn::Add(hn::LoadU(d, sums + j), hn::Mul(hn::Set(d, factor), hn::LoadU(d, row + j))), d, sums + j);
  }
  for (; j < size; ++j) sums[j] += factor * row[j];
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
HWY_EXPORT(add_df);
HWY_EXPORT(add_dd);
HWY_EXPORT(add_scaled_dd);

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
void simd_add(double* sums, const float* row, int size) { HWY_DYNAMIC_DISPATCH(add_df)(sums, row, size); }
void simd_add(double* sums, const double* row, int size) { HWY_DYNAMIC_DISPATCH(add_dd)(sums, row, size); }
void simd_add_scaled(double* sums, double factor, const double* row, int size) {
  HWY_DYNAMIC_DISPATCH(add_scaled_dd)(sums, factor, row, size);
}

}  // namespace yoke::detail
#endif
