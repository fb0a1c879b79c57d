#include "bench/handwritten_kmeans.hpp"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <limits>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/handwritten_kmeans.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace yoke::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;

constexpr int vectors = 4;

/// Scores `jam` centres from `first` on against a tile of points, one in each lane.
template <int jam>
HWY_INLINE void score(const float* tile, const Matrix<float>& centres, const float* biases, int first,
                      hn::Vec<Floats>* best, hn::Vec<Floats>* nearest) {
  const Floats d;
  hn::Vec<Floats> scores[jam][vectors];
  for (int c = 0; c < jam; ++c) std::fill_n(scores[c], vectors, hn::Set(d, biases[first + c]));
  for (int j = 0; j < centres.columns(); ++j, tile += vectors * hn::Lanes(d)) {
#pragma GCC unroll 16
    for (int i = 0; i < jam * vectors; ++i) {
      auto& sum = scores[i / vectors][i % vectors];
      sum = hn::NegMulAdd(hn::Load(d, tile + i % vectors * hn::Lanes(d)), hn::Set(d, centres[first + i / vectors][j]),
                          sum);
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < jam * vectors; ++i) {
    const int v = i % vectors;
    const int centre = first + i / vectors;
    nearest[v] = hn::IfThenElse(hn::Lt(scores[i / vectors][v], best[v]), hn::Set(d, float(centre)), nearest[v]);
    best[v] = hn::Min(best[v], scores[i / vectors][v]);
  }
}

/// Adds rows [begin, end) to `sums`, whose rows end in a count; or, with `for_inertia`, their squared distances to that
/// end.
void assign(const Matrix<float>& points, std::int64_t begin, std::int64_t end, const Matrix<float>& centres,
            const float* biases, bool for_inertia, Matrix<double>& sums) {
  constexpr int jam = HWY_MAX_BYTES >= 64 ? 4 : 2;
  const Floats d;
  const int columns = points.columns();
  const hn::RebindToSigned<Floats> ints;
  const auto lanes = static_cast<int>(hn::Lanes(d));
  const int step = vectors * lanes;
  Matrix<float> tile(columns, step);
  for (; begin < end; begin += step) {
    const auto count = static_cast<int>(std::min<std::int64_t>(step, end - begin));
    for (int i = 0; i < count; i += lanes) {
      const auto rows = hn::Min(hn::Iota(ints, i), hn::Set(ints, count - 1));
      const auto starts = hn::Mul(rows, hn::Set(ints, columns));
      for (int j = 0; j < columns; ++j) hn::Store(hn::GatherIndex(d, points[begin].data() + j, starts), d, &tile[j][i]);
    }
    hn::Vec<Floats> best[vectors];
    hn::Vec<Floats> nearest[vectors];
    std::fill_n(best, vectors, hn::Set(d, std::numeric_limits<float>::infinity()));
    std::fill_n(nearest, vectors, hn::Zero(d));
    int c = 0;
    for (; c + jam <= centres.rows(); c += jam) score<jam>(tile.data(), centres, biases, c, best, nearest);
    for (; c < centres.rows(); ++c) score<1>(tile.data(), centres, biases, c, best, nearest);

    HWY_ALIGN float labels[vectors * 16];
    for (int v = 0; v < vectors; ++v) hn::Store(nearest[v], d, labels + v * hn::Lanes(d));
    for (int i = 0; i < count; ++i) {
      const auto label = static_cast<int>(labels[i]);
      const float* point = points[begin + i].data();
      double* sum = sums[label].data();
      float weight = for_inertia ? 0 : 1;
      if (for_inertia) {
        for (int j = 0; j < columns; ++j) weight += (point[j] - centres[label][j]) * (point[j] - centres[label][j]);
      } else {
        for (int j = 0; j < columns; ++j) sum[j] += point[j];
      }
      sum[columns] += weight;
    }
  }
}

}  // namespace yoke::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::bench {

HWY_EXPORT(assign);

double handwritten_kmeans(const Matrix<float>& points, Matrix<float> centres, int iterations, int threads) {
  const int columns = points.columns();
  tbb::task_arena arena(threads);
  auto pass = [&](bool for_inertia) {
    std::vector<float> biases(centres.rows());
    for (std::size_t i = 0; i < centres.values().size(); ++i)
      biases[i / columns] += centres.data()[i] * centres.data()[i] / 2;
    Matrix<double> total(centres.rows(), columns + 1);
    tbb::enumerable_thread_specific<Matrix<double>> partials(total);
    arena.execute([&] {
      tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, points.rows(), 4096), [&](const auto& rows) {
        HWY_DYNAMIC_DISPATCH(assign)
        (points, rows.begin(), rows.end(), centres, biases.data(), for_inertia, partials.local());
      });
    });
    for (const auto& partial : partials)
      std::ranges::transform(total.values(), partial.values(), total.data(), std::plus());
    return total;
  };
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const Matrix<double> sums = pass(false);
    for (std::int64_t c = 0; c < centres.rows(); ++c) {
      for (int j = 0; j < columns && sums[c][columns] > 0; ++j)
        centres[c][j] = static_cast<float>(sums[c][j] / sums[c][columns]);
    }
  }
  const Matrix<double> distances = pass(true);
  double inertia = 0;
  for (std::int64_t c = 0; c < centres.rows(); ++c) inertia += distances[c][columns];
  return inertia;
}

}  // namespace yoke::bench
#endif
