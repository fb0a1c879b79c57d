#pragma once

#include "yoke/matrix.hpp"

namespace yoke::bench {

/// Lloyd's algorithm as a specialist would write it with SIMD and TBB: float dot products, and no recheck of near-ties.
/// Returns the inertia after `iterations`.
double handwritten_kmeans(const Matrix<float>& points, Matrix<float> centres, int iterations, int threads);

}  // namespace yoke::bench
