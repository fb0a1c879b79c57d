// Sparse vectors times matrices, compiled for each instruction set and chosen at run time.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/sparse_product.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "numeric/sparse_product.hpp"
#include "yoke/linear.hpp"

HWY_BEFORE_NAMESPACE();
namespace yoke::detail {
namespace HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Rows of a matrix, each with its factor.
template <class Element, class Sum>
struct RowBatch {
  std::array<const Element*, rows_per_batch> rows;
  std::array<Sum, rows_per_batch> factors;
};

/// Adds to the `count` vectors of sums from column `first` on. The last may overlap the one before it, in place of
/// passing the end: both then store the same numbers.
template <int count, class D, class Element, class Sum>
HWY_INLINE void add_tile(D d, const RowBatch<Element, Sum>& batch, int rows, Sum* sums, int first, int columns) {
  constexpr bool is_exact = std::is_same_v<Element, double>;
  const int lanes = static_cast<int>(hn::Lanes(d));
  int at[count];
  hn::Vec<D> tile[count];
#pragma GCC unroll 8
  for (int v = 0; v < count; ++v) {
    at[v] = v + 1 < count ? first + v * lanes : std::min(first + v * lanes, columns - lanes);
    // The screen's bound relies on each batch being summed on its own.
    tile[v] = is_exact ? hn::LoadU(d, sums + at[v]) : hn::Zero(d);
  }
  for (int i = 0; i < rows; ++i) {
    const auto factor = hn::Set(d, batch.factors[i]);
#pragma GCC unroll 8
    for (int v = 0; v < count; ++v) {
      const auto row = hn::LoadU(hn::Rebind<Element, D>(), batch.rows[i] + at[v]);
      if constexpr (is_exact) {
        tile[v] = hn::Add(tile[v], hn::Mul(factor, row));
      } else {
        tile[v] = hn::MulAdd(factor, hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), row)), tile[v]);
      }
    }
  }
#pragma GCC unroll 8
  for (int v = 0; v < count; ++v) {
    hn::StoreU(is_exact ? tile[v] : hn::Add(tile[v], hn::LoadU(d, sums + at[v])), d, sums + at[v]);
  }
}

template <int most_lanes, class Element, class Sum>
void add_tiles(const RowBatch<Element, Sum>& batch, int rows, Sum* sums, int columns) {
  const hn::CappedTag<Sum, most_lanes> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  if constexpr (most_lanes > 1 && std::is_same_v<Element, double>) {
    if (columns < lanes) return add_tiles<most_lanes / 2>(batch, rows, sums, columns);
  }
  int first = 0;
  for (; columns - first > 5 * lanes; first += 4 * lanes) add_tile<4>(d, batch, rows, sums, first, columns);
  switch ((columns - first + lanes - 1) / lanes) {
    case 1:
      return add_tile<1>(d, batch, rows, sums, first, columns);
    case 2:
      return add_tile<2>(d, batch, rows, sums, first, columns);
    case 3:
      return add_tile<3>(d, batch, rows, sums, first, columns);
    case 4:
      return add_tile<4>(d, batch, rows, sums, first, columns);
    case 5:
      return add_tile<5>(d, batch, rows, sums, first, columns);
    default:
      return;
  }
}

/// A dataset's rows follow one another, and the processor's own prefetching gives way to that of a matrix's rows.
HWY_INLINE void fetch_next_row(const SparseRow<double>& x) {
  const auto bytes = std::min<std::size_t>(x.indices.size(), rows_per_batch) * (sizeof(int) + sizeof(double));
  const auto end = reinterpret_cast<std::uintptr_t>(x.values.end());
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie beyond any object
  for (std::size_t at = bytes; at < 2 * bytes + 64; at += 64) touch(reinterpret_cast<const void*>(end + at));
}

/// Returns the sum of the values' magnitudes.
template <class Element, class Sum>
HWY_INLINE double add_in_batches(Sum* sums, SparseRow<double> x, MatrixView<Element> matrix, int first) {
  // The processor finds the rest of a longer row itself.
  const int fetched = std::min<int>(matrix.columns() * sizeof(Element), 256);
  RowBatch<Element, Sum> batch;
  double length = 0;
  fetch_next_row(x);
  for (std::int64_t begin = 0; begin < x.indices.size(); begin += rows_per_batch) {
    const std::int64_t end = std::min<std::int64_t>(begin + rows_per_batch, x.indices.size());
    int count = 0;
    for (std::int64_t i = begin; i < end; ++i) {
      const std::int64_t row = std::int64_t{x.indices[i]} - first;
      const double magnitude = std::abs(x.values[i]);
      if (HWY_UNLIKELY(static_cast<std::uint64_t>(row) >= static_cast<std::uint64_t>(matrix.rows()))) continue;
      if (HWY_UNLIKELY(magnitude <= 0)) continue;
      const auto* bytes = reinterpret_cast<const char*>(batch.rows[count] = matrix[row].data());
      touch(bytes);
      if constexpr (std::is_same_v<Element, double>) {
        for (int at = fetched - 1; at > 0; at -= 64) touch(bytes + at);
      }
      batch.factors[count++] = static_cast<Sum>(x.values[i]);
      length += magnitude;
    }
    add_tiles<64 / sizeof(Sum)>(batch, count, sums, matrix.columns());
  }
  return length;
}

void exact_product(double* sums, const SparseRow<double>& x, MatrixView<double> matrix, int first) {
  add_in_batches(sums, x, matrix, first);
}

double narrow_product(float* sums, const SparseRow<double>& x, MatrixView<std::int16_t> matrix, int first) {
  return add_in_batches(sums, x, matrix, first);
}

Leaders find_leaders(const float* a, std::span<const float> b) {
  const hn::CappedTag<float, 16> d;
  const hn::RebindToSigned<decltype(d)> ints;
  const auto lowest = hn::Set(d, -HUGE_VALF);
  auto best = lowest;
  auto second = lowest;
  auto at = hn::Iota(ints, 0);
  for (std::size_t c = 0; c < b.size(); c += hn::Lanes(d)) {
    const auto sums = hn::Add(hn::LoadU(d, a + c), hn::LoadU(d, &b[c]));
    at = hn::IfThenElse(hn::RebindMask(ints, hn::Gt(sums, best)), hn::Iota(ints, static_cast<int>(c)), at);
    second = hn::Max(second, hn::Min(best, sums));
    best = hn::Max(best, sums);
  }
  const auto highest = hn::MaxOfLanes(d, best);
  const auto winner = hn::MaxOfLanes(ints, hn::IfThenElseZero(hn::RebindMask(ints, hn::Eq(best, highest)), at));
  const auto others = hn::IfThenElse(hn::RebindMask(d, hn::Eq(at, winner)), second, best);
  return {hn::GetLane(winner), hn::GetLane(highest), hn::GetLane(hn::MaxOfLanes(d, others))};
}

}  // namespace HWY_NAMESPACE
}  // namespace yoke::detail
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

HWY_EXPORT(exact_product);
HWY_EXPORT(narrow_product);
HWY_EXPORT(find_leaders);

Leaders two_highest(const float* a, std::span<const float> b) { return HWY_DYNAMIC_DISPATCH(find_leaders)(a, b); }

void simd_add_product(double* sums, const SparseRow<double>& x, MatrixView<double> matrix, int first) {
  HWY_DYNAMIC_DISPATCH(exact_product)(sums, x, matrix, first);
}
void simd_add_product(float* sums, const SparseRow<double>& x, MatrixView<std::int16_t> matrix, int first,
                      Extent& extent) {
  extent.entries += x.indices.size();
  extent.length += HWY_DYNAMIC_DISPATCH(narrow_product)(sums, x, matrix, first);
}

}  // namespace yoke::detail
#endif
