#include <fmt/core.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <bit>
#include <type_traits>

#include "base/arithmetic.hpp"
#include "shuffle/in_order.hpp"
#include "yoke/io/append.hpp"
#include "yoke/io/output.hpp"

namespace yoke {
namespace {

/// Formats `values[first, last)` as part of a table that is `columns` wide.
template <class T>
std::string format_cells(std::span<const T> values, std::size_t first, std::size_t last, std::size_t columns) {
  std::string text((last - first) * detail::longest_cell + detail::number_room, '\0');
  char* next = text.data();
  for (std::size_t i = first, row_end = (first / columns + 1) * columns; i < last; i = row_end, row_end += columns) {
    const std::span<const T> cells = values.subspan(i, std::min(row_end, last) - i);
    if constexpr (std::is_floating_point_v<T>) {
      next = detail::write_numbers(next, cells);
    } else {
      for (const T cell : cells) {
        next = detail::write_number(next, cell);
        *next++ = ',';
      }
    }
    if (row_end <= last) next[-1] = '\n';
  }
  text.resize(next - text.data());
  return text;
}

template <class T>
void write_cells(OutputFile& file, std::span<const T> values, std::size_t columns) {
  constexpr std::size_t batch = 1 << 14;
  if (values.empty()) return;
  if (values.size() <= batch) return file.write(format_cells(values, 0, values.size(), columns));

  prepare_in_order(
      divide_up(std::ssize(values), batch), 2 * tbb::this_task_arena::max_concurrency(), [&](std::int64_t i) {
        const std::size_t first = i * batch;
        return [&file, text = format_cells(values, first, std::min(first + batch, values.size()), columns)] {
          file.write(text);
        };
      });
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
