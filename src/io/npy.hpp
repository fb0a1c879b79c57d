#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "io/byte_source.hpp"

namespace yoke::io {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// The array in a NumPy file, as a table.
struct NpyArray {
  std::int64_t rows = 0;
  int columns = 0;
  bool column_major = false;
  char kind = 'f';  ///< NumPy's letter: f, i, u or b.
  int item_bytes = 0;
  bool byte_swapped = false;
  /// Where the items begin.
  std::size_t header_bytes = 0;

  std::int64_t row_bytes() const { return std::int64_t{columns} * item_bytes; }

  /// Whether the items are T, which is float or double, as they stand.
  template <class T>
  bool holds() const {
    return kind == 'f' && item_bytes == sizeof(T) && !byte_swapped;
  }

  /// Converts `values.size()` stored items.
  void decode(const char* items, std::span<double> values) const;
};

/// Reads the header without consuming it. Throws InputError.
NpyArray peek_npy_header(ByteSource& source);

}  // namespace yoke::io
