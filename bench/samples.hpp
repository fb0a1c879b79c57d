#pragma once

// Seeded sample data. Each record depends on the seed and its own number alone.

#include <cstdint>
#include <functional>
#include <string>

#include "yoke/io/edges.hpp"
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

/// A skewed graph: R-MAT with the Graph500 odds, on shuffled ids below the next power of two from `vertices`.
struct Rmat {
  std::int64_t vertices;
  std::uint64_t seed;

  Edge edge(std::int64_t number) const;
};

/// Lines of twelve words of 3 to 10 letters, drawn by Zipf's law from up to `distinct`.
struct Prose {
  std::int64_t distinct;
  std::uint64_t seed;

  void append_line(std::int64_t number, std::string& text) const;
};

/// LIBSVM lines of `non_zeros` word counts among `features`, whose places hint at the class.
struct Documents {
  int features;
  int non_zeros;
  int classes;
  std::uint64_t seed;

  /// Returns the class, and calls `add(index, count)` in rising order.
  int document(std::int64_t number, const std::function<void(int, int)>& add) const;
  void append_line(std::int64_t number, std::string& text) const;
};

}  // namespace yoke::bench
