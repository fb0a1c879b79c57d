#pragma once

// Seeded sample data. Each record depends on the seed and its own number alone.

#include <cstdint>

#include "yoke/matrix.hpp"

namespace yoke::bench {

/// Gaussian blobs around centres that are uniform in [-10, 10] in each column.
struct Blobs {
  int columns;
  int clusters;
  /// The standard deviation in each column.
  double spread;
  std::uint64_t seed;

  Matrix<float> rows(std::int64_t first, std::int64_t count) const;
};

}  // namespace yoke::bench
