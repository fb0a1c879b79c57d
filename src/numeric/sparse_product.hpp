#pragma once

#include <span>

namespace yoke::detail {

struct Leaders {
  int winner;
  float best;
  float second;
};

/// The two highest of `a[i] + b[i]`, and the place of the best. The size is a multiple of 16, and no sum is NaN.
Leaders two_highest(const float* a, std::span<const float> b);

}  // namespace yoke::detail
