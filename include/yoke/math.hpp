#pragma once

// Functions that take plain and traced numbers alike. None of them branches, so none adds a path to a trace.

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "yoke/ir/value.hpp"

namespace yoke {

/// static_cast<T>(number).
template <ir::Scalar T, ir::Number N>
auto cast(const N& number) {
  if constexpr (ir::TracedScalar<N>) {
    return ir::apply<T>(ir::Op::Copy, number);
  } else {
    return static_cast<T>(number);
  }
}

/// `condition ? a : b`, with both sides evaluated.
template <ir::Number C, ir::Number A, ir::Number B>
auto select(const C& condition, const A& a, const B& b) {
  using T = std::common_type_t<ir::Plain<A>, ir::Plain<B>>;
  if constexpr (ir::TracedOperands<C, A, B>) {
    return ir::Value<T>(ir::define(ir::Op::Select, ir::type_of<T>(),
                                   {ir::operand<bool>(condition), ir::operand<T>(a), ir::operand<T>(b)}));
  } else {
    return condition ? static_cast<T>(a) : static_cast<T>(b);
  }
}

namespace detail {

/// `a < b` with C++'s conversions spelt out, so that mixed signs draw no warning.
template <class A, class B>
auto less(const A& a, const B& b) {
  using Common = typename ir::ComparedAs<A, B>::type;
  return yoke::cast<Common>(a) < yoke::cast<Common>(b);
}

}  // namespace detail

template <ir::Number A, ir::Number B>
auto min(const A& a, const B& b) {
  return yoke::select(detail::less(b, a), b, a);
}

template <ir::Number A, ir::Number B>
auto max(const A& a, const B& b) {
  return yoke::select(detail::less(a, b), b, a);
}

template <ir::Number N, ir::Number Low, ir::Number High>
auto clamp(const N& number, const Low& low, const High& high) {
  return yoke::min(yoke::max(number, low), high);
}

namespace detail {

template <class T, class... Ns>
ir::Value<T> call(const char* name, const Ns&... numbers) {
  return ir::Value<T>(ir::define(ir::Op::Call, ir::type_of<T>(), {ir::operand<T>(numbers)...}, {.name = name}));
}

}  // namespace detail

// The functions of <cmath> that OpenCL has under the same name. sqrt, fma, fmod and those that round are exact
// everywhere; the others may differ between devices in the last few bits.
#define YOKE_MATH(name)                                                                \
  template <ir::Number... Ns>                                                          \
  auto name(const Ns&... numbers) {                                                    \
    if constexpr (ir::TracedOperands<Ns...>) {                                         \
      return detail::call<decltype(std::name(ir::Plain<Ns>{}...))>(#name, numbers...); \
    } else {                                                                           \
      return std::name(numbers...);                                                    \
    }                                                                                  \
  }
YOKE_MATH(acos)
YOKE_MATH(asin)
YOKE_MATH(atan)
YOKE_MATH(atan2)
YOKE_MATH(cbrt)
YOKE_MATH(ceil)
YOKE_MATH(copysign)
YOKE_MATH(cos)
YOKE_MATH(cosh)
YOKE_MATH(erf)
YOKE_MATH(erfc)
YOKE_MATH(exp)
YOKE_MATH(exp2)
YOKE_MATH(expm1)
YOKE_MATH(fabs)
YOKE_MATH(floor)
YOKE_MATH(fma)
YOKE_MATH(fmod)
YOKE_MATH(hypot)
YOKE_MATH(lgamma)
YOKE_MATH(log)
YOKE_MATH(log10)
YOKE_MATH(log1p)
YOKE_MATH(log2)
YOKE_MATH(pow)
YOKE_MATH(round)
YOKE_MATH(sin)
YOKE_MATH(sinh)
YOKE_MATH(sqrt)
YOKE_MATH(tan)
YOKE_MATH(tanh)
YOKE_MATH(trunc)
#undef YOKE_MATH

template <ir::Number N>
auto abs(const N& number) {
  if constexpr (std::is_floating_point_v<ir::Plain<N>>) {
    return yoke::fabs(number);
  } else if constexpr (std::is_unsigned_v<ir::Plain<N>>) {
    return +number;
  } else {
    return yoke::max(number, -number);
  }
}

template <ir::Number N>
auto isnan(const N& number) {
  return number != number;  // NOLINT(misc-redundant-expression)
}

/// The number of set bits, as an int.
template <ir::Number N>
auto popcount(const N& number) {
  using Bits = std::make_unsigned_t<ir::Plain<N>>;
  if constexpr (ir::TracedScalar<N>) {
    return yoke::cast<int>(detail::call<Bits>("popcount", number));
  } else {
    return std::popcount(static_cast<Bits>(number));
  }
}

/// Element `position` of the stream of random bits that `seed` names (SplitMix64): the same on every device.
template <ir::Number Seed, ir::Number Position>
auto random_bits(const Seed& seed, const Position& position) {
  auto mix = [](auto bits) {
    bits = (bits ^ (bits >> 30)) * std::uint64_t{0xbf58476d1ce4e5b9};
    bits = (bits ^ (bits >> 27)) * std::uint64_t{0x94d049bb133111eb};
    return bits ^ (bits >> 31);
  };
  const auto step = (yoke::cast<std::uint64_t>(position) + 1U) * std::uint64_t{0x9e3779b97f4a7c15};
  return mix(mix(yoke::cast<std::uint64_t>(seed)) + step);
}

/// The same stream as numbers uniform in the open interval (0, 1).
template <std::floating_point T = double, ir::Number Seed, ir::Number Position>
auto random_uniform(const Seed& seed, const Position& position) {
  constexpr int bits = std::numeric_limits<T>::digits - 1;
  using Whole = std::conditional_t<(bits < 32), std::int32_t, std::int64_t>;
  const auto whole = yoke::cast<Whole>(yoke::random_bits(seed, position) >> (64 - bits));
  return (yoke::cast<T>(whole) + T{0.5}) * (T{1} / static_cast<T>(Whole{1} << bits));
}

}  // namespace yoke
