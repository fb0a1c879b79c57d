#pragma once

// One small job, so that tests of the runtime share its kernels.

#include <vector>

#include "support/backends.hpp"
#include "yoke/yoke.hpp"

namespace yoke::test {

/// How many values leave each remainder by 7.
inline std::vector<int> histogram(const Dataset<std::int64_t>& values) {
  return values.map([](auto ctx, auto x) { ctx.emit(x % 7, 1); }).reduce_to_index(7, sum<int>);
}

inline std::vector<int> histogram(const Engine& engine, int size = 1000) { return histogram(engine.range(size)); }

inline std::vector<int> expected_histogram(int size = 1000) {
  std::vector<int> counts(7, size / 7);
  for (int remainder = 0; remainder < size % 7; ++remainder) ++counts[remainder];
  return counts;
}

}  // namespace yoke::test
