#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace yoke {

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t step) { return divide_up(a, step) * step; }

/// Both give at least 1.
constexpr std::int64_t power_of_two_below(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max<std::int64_t>(n, 1)));
}
constexpr std::int64_t power_of_two_above(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(std::max<std::int64_t>(n, 1)));
}

}  // namespace yoke
