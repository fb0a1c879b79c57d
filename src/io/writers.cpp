#include <fmt/compile.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <bit>
#include <type_traits>

#include "yoke/io/output.hpp"

namespace yoke {
namespace {

/// Formats `values[first, last)` as part of a table that is `columns` wide.
template <class T>
std::string format_cells(std::span<const T> values, std::size_t first, std::size_t last, std::size_t columns) {
  constexpr std::size_t longest_cell = sizeof "-1.2345678901234567e-308";
  std::string text((last - first) * longest_cell, '\0');
  char* next = text.data();
  for (std::size_t i = first, column = first % columns; i < last; ++i) {
    next = fmt::format_to(next, FMT_COMPILE("{}"), values[i]);
    if (++column == columns) column = 0;
    *next++ = column == 0 ? '\n' : ',';
  }
  text.resize(next - text.data());
  return text;
}

template <class T>
void write_cells(OutputFile& file, std::span<const T> values, std::size_t columns) {
  constexpr std::size_t batch = 1 << 14;
  if (values.empty()) return;
  if (values.size() <= batch) return file.write(format_cells(values, 0, values.size(), columns));

  std::size_t next = 0;
  const auto cut = [&](tbb::flow_control& control) {
    if (next >= values.size()) control.stop();
    return std::exchange(next, next + batch);
  };
  const auto format = [&](std::size_t first) {
    return format_cells(values, first, std::min(first + batch, values.size()), columns);
  };
  const auto write = [&](const std::string& text) { file.write(text); };
  tbb::parallel_pipeline(2 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
                         tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, cut) &
                             tbb::make_filter<std::size_t, std::string>(tbb::filter_mode::parallel, format) &
                             tbb::make_filter<std::string, void>(tbb::filter_mode::serial_in_order, write));
}

}  // namespace

void write_csv(OutputFile& file, const Matrix<float>& matrix) { write_cells(file, matrix.values(), matrix.columns()); }

void write_csv(OutputFile& file, const Matrix<double>& matrix) { write_cells(file, matrix.values(), matrix.columns()); }

void write_lines(OutputFile& file, std::span<const int> values) { write_cells(file, values, 1); }

template <class T>
void write_npy_header(OutputFile& file, std::int64_t rows, int columns) {
  // Version 1.0, with the description padded so that the values start at byte 128.
  constexpr std::string_view preamble{"\x93NUMPY\x01\x00\x76\x00", 10};
  const std::string description = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}, {}), }}",
                                              std::endian::native == std::endian::little ? '<' : '>',
                                              std::is_integral_v<T> ? 'i' : 'f', sizeof(T), rows, columns);
  file.write(fmt::format("{}{:117}\n", preamble, description));
}

template void write_npy_header<float>(OutputFile&, std::int64_t, int);
template void write_npy_header<double>(OutputFile&, std::int64_t, int);
template void write_npy_header<int>(OutputFile&, std::int64_t, int);

}  // namespace yoke
