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

  /// Converts `values.size()` stored items. T is float or double.
  template <class T>
  void decode(const char* items, std::span<T> values) const;
};

/// Consumes the header, and checks that exactly the promised items follow. Throws InputError.
NpyArray read_npy_header(ByteSource& source);

}  // namespace yoke::io
