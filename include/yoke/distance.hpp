#pragma once

// Arithmetic on two rows of equal length. Sums use fused multiply-adds and SIMD, so devices agree only within rounding.

#include <type_traits>
#include <utility>

#include "yoke/ir/views.hpp"
#include "yoke/math.hpp"

namespace yoke {
namespace detail {

// Chosen for the processor at run time.
float simd_dot(const float* a, const float* b, int size);
double simd_dot(const double* a, const double* b, int size);
double simd_dot(const float* a, const double* b, int size);
float simd_squared_distance(const float* a, const float* b, int size);
double simd_squared_distance(const double* a, const double* b, int size);
double simd_squared_distance(const float* a, const double* b, int size);
void simd_add(double* sums, const float* row, int size);
void simd_add(double* sums, const double* row, int size);
void simd_add_scaled(double* sums, double factor, const double* row, int size);

/// Below this length a call costs more than SIMD saves.
inline constexpr int shortest_simd_row = 12;

/// The sum of x * y over the pairs (x, y) that `factors` makes of each column.
template <class A, class B, class Factors, class Simd>
auto sum_of_products(const A& a, const B& b, const Factors& factors, const Simd& simd) {
  using T = decltype(typename A::value_type{} * typename B::value_type{});
  if constexpr (ir::TracedScalar<decltype(a[0])>) {
    ir::Value<T> sum = T{};
    for (auto j : ir::Range<int>(0, a.size())) {
      const auto [x, y] = factors(yoke::cast<T>(a[j]), yoke::cast<T>(b[j]));
      if constexpr (std::is_floating_point_v<T>) {
        sum = yoke::fma(x, y, sum);
      } else {
        sum += x * y;
      }
    }
    return sum;
  } else {
    if constexpr (std::is_invocable_v<Simd, decltype(a.data()), decltype(b.data()), int>) {
      if (a.size() >= shortest_simd_row) return simd(a.data(), b.data(), a.size());
    } else if constexpr (std::is_invocable_v<Simd, decltype(b.data()), decltype(a.data()), int>) {
      if (a.size() >= shortest_simd_row) return simd(b.data(), a.data(), a.size());
    }
    T sum{};
    for (int j = 0; j < a.size(); ++j) {
      const auto [x, y] = factors(static_cast<T>(a[j]), static_cast<T>(b[j]));
      sum += x * y;
    }
    return sum;
  }
}

}  // namespace detail

template <class A, class B>
auto dot(const A& a, const B& b) {
  return detail::sum_of_products(
      a, b, [](const auto& x, const auto& y) { return std::pair(x, y); },
      [](auto... in) -> decltype(detail::simd_dot(in...)) { return detail::simd_dot(in...); });
}

template <class A, class B>
auto squared_distance(const A& a, const B& b) {
  auto difference_twice = [](const auto& x, const auto& y) {
    const auto difference = x - y;
    return std::pair(difference, difference);
  };
  return detail::sum_of_products(a, b, difference_twice,
                                 [](auto... in) -> decltype(detail::simd_squared_distance(in...)) {
                                   return detail::simd_squared_distance(in...);
                                 });
}

/// Adds `factor * row[j]` to each element of an array from ctx.array. It rounds alike on every device.
template <class Array, class Factor, class Values>
void add_scaled(Array& sums, const Factor& factor, const Values& row) {
  if constexpr (ir::TracedScalar<std::remove_reference_t<decltype(sums[0])>>) {
    for (auto j : ir::Range<int>(0, sums.size())) sums[j] += factor * row[j];
  } else {
    if constexpr (requires { detail::simd_add_scaled(sums.data(), factor, row.data(), 0); }) {
      if (sums.size() >= 8) return detail::simd_add_scaled(sums.data(), factor, row.data(), sums.size());
    }
    for (int j = 0; j < sums.size(); ++j) sums[j] += factor * row[j];
  }
}

}  // namespace yoke
