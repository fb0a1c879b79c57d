#pragma once

// Emitting from a kernel when the size of the output is not known.
//
// Each run of records has a bounded region. Its cursors move on even when they pass its end, though nothing more is
// written; the runtime then knows how much room the run needs, and launches it again.

#include <cstddef>
#include <cstdint>

#include "yoke/keys.hpp"
#include "yoke/stage.hpp"

namespace yoke::detail {

/// A kernel indexes only a block's first keys, which in skewed data are the hot ones, and appends the others' rows
/// unmerged.
inline constexpr std::int64_t keys_indexed_per_block = 8192;

/// As kernels/region.cl declares it. Places lie within the buffer Buffer::emitted: they are host addresses in the CPU
/// shape, and offsets in the GPU shape.
struct Region {
  std::int64_t first_record;
  std::int64_t end_record;
  std::int64_t rows_begin;
  std::int64_t rows;  // a cursor
  std::int64_t rows_end;
  std::int64_t pool;  // a cursor
  std::int64_t pool_end;
  /// A hash index of the rows' places, for a stage that combines; a power of two of slots, or none.
  std::int64_t index;
  std::int64_t index_slots;
};

inline std::int64_t offset_of(std::int64_t Region::*member) {
  const Region sample{};
  return ir::offset_in(sample, sample.*member);
}
inline ir::Index region(std::int64_t Region::*member) {
  return ir::Place{Buffer::table, 0}.load<std::int64_t>(offset_of(member));
}
inline void set_region(std::int64_t Region::*member, const ir::Index& value) {
  ir::Place{Buffer::table, 0}.store<std::int64_t>(value, offset_of(member));
}

template <class T>
ir::Index own_bytes(const ir::Span<T>& view) {
  return (ir::to_index(view.size()) * std::int64_t{sizeof(T)} + 7) & ~std::int64_t{7};
}

template <class Traced>
void add_pooled_bytes(ir::Index& bytes, const Traced& value) {
  ir::for_each_view(value, [&]<class T>(const ir::Span<T>& view) {
    bytes += detail::own_bytes(view);
    if constexpr (ir::view_depth<T> > 0) {
      for (const auto& element : view) detail::add_pooled_bytes(bytes, element);
    }
  });
}

/// Stores a T at the place `at`, and its views' elements from the place `pool` on.
template <class T>
void store_deep(const ir::Index& at, const ir::Traced<T>& value, ir::Index& pool) {
  const ir::Place row{Buffer::emitted, at};
  ir::for_each_offset<T>(value, [&]<class Leaf>(const Leaf& leaf, std::int64_t offset) {
    if constexpr (ir::View<Leaf>) {
      using Element = typename Leaf::value_type;
      const ir::Index elements = pool;
      pool += detail::own_bytes(leaf);
      row.store<std::int64_t>(elements, offset);
      row.store<int>(leaf.size(), offset + sizeof(void*));
      for (auto i : ir::Range<int>(0, leaf.size())) {
        detail::store_deep<Element>(elements + ir::to_index(i) * std::int64_t{sizeof(Element)}, leaf[i], pool);
      }
    } else {
      row.store<ir::Plain<Leaf>>(leaf, offset);
    }
  });
}

/// Claims a row and `pool_bytes` of the pool, and calls `fill(row, pool)` with their places if they fit.
template <class Fill>
void claim(std::int64_t row_bytes, const ir::Index& pool_bytes, const Fill& fill) {
  const ir::Index row = region(&Region::rows);
  ir::Index pool = region(&Region::pool);
  set_region(&Region::rows, row + row_bytes);
  set_region(&Region::pool, pool + pool_bytes);
  const auto fits = (row + row_bytes <= region(&Region::rows_end)) & (pool + pool_bytes <= region(&Region::pool_end));
  ir::when(
      yoke::cast<bool>(fits), [&] { fill(row, pool); }, [] {});
}

/// Appends a row that starts with `value`, and calls `then` with its place if it fits.
template <class T, class Then>
void append_row(std::int64_t row_bytes, const ir::Traced<T>& value, const Then& then) {
  ir::Index pool_bytes;
  detail::add_pooled_bytes(pool_bytes, value);
  detail::claim(row_bytes, pool_bytes, [&](const ir::Index& row, ir::Index& pool) {
    detail::store_deep<T>(row, value, pool);
    then(row);
  });
}

}  // namespace yoke::detail
