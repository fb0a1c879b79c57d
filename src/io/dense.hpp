#pragma once

// What the formats of dense tables share.

#include <span>
#include <vector>

#include "io/input.hpp"
#include "yoke/engine.hpp"

namespace yoke::io {

/// `make(T{})`, for the T that `precision` asks for.
template <class Make>
decltype(Table::rows) with_precision(Precision precision, bool is_stored_as_float, const Make& make) {
  if (precision == Precision::Double || (precision == Precision::Auto && !is_stored_as_float)) return make(double{});
  return make(float{});
}

/// Writes whole rows of `values`, less `origin` if that is not empty, to `output`.
template <class T>
void store_rows(std::span<const double> values, std::span<const double> origin, T* output) {
  if (origin.empty()) return void(std::ranges::copy(values, output));
  for (; !values.empty(); values = values.subspan(origin.size())) {
    for (std::size_t column = 0; column < origin.size(); ++column)
      *output++ = static_cast<T>(values[column] - origin[column]);
  }
}

Table libsvm_table(const Engine& engine, const Input& files, const TableInput& input);
Table npy_table(const Engine& engine, const Input& files, const TableInput& input);

}  // namespace yoke::io
