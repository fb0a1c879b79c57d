#include "bench/samples.hpp"

#include <tbb/parallel_for.h>

#include <cmath>
#include <numbers>

#include "yoke/math.hpp"

namespace yoke::bench {

Matrix<float> Blobs::rows(std::int64_t first, std::int64_t count) const {
  auto points = Matrix<float>::uninitialised(count, columns);
  tbb::parallel_for(first, first + count, [&](std::int64_t row) {
    const std::uint64_t stream = random_bits(seed, row);
    const std::uint64_t centre = random_bits(~seed, stream % clusters);
    for (int j = 0; j < columns; ++j) {
      const float radius = std::sqrt(-2 * std::log(random_uniform<float>(stream, 2 * j)));
      const float normal = radius * std::cos(2 * std::numbers::pi_v<float> * random_uniform<float>(stream, 2 * j + 1));
      points[row - first][j] = static_cast<float>(20 * random_uniform(centre, j) - 10 + spread * normal);
    }
  });
  return points;
}

}  // namespace yoke::bench
