#pragma once

// Writing datasets of any size. Records are formatted in parallel and written in order; the caller commits the file.

#include <string>
#include <string_view>
#include <vector>

#include "yoke/dataset.hpp"
#include "yoke/io/append.hpp"
#include "yoke/io/output.hpp"

namespace yoke {

/// A line for each record: what `format(record, line)` appends to `line`, which may already hold earlier ones.
template <class R, class Format>
void write_lines(OutputFile& file, const Dataset<R>& records, const Format& format) {
  records.for_each_run([&](const auto& for_records) {
    std::string text;
    for_records([&](const auto& record) {
      format(record, text);
      text += '\n';
    });
    return [&file, text = std::move(text)] { file.write(text); };
  });
}

/// A line for each number or text.
template <class R>
void write_lines(OutputFile& file, const Dataset<R>& records) {
  yoke::write_lines(file, records, [](const R& record, std::string& line) { yoke::append(line, record); });
}

namespace detail {

/// Quotes text where CSV needs it. Text that a spreadsheet would run as a formula gets a leading apostrophe.
void append_csv_text(std::string& line, std::string_view text);

/// Appends each cell with a comma after it.
template <class T>
void append_cells(std::string& line, const T& value) {
  if constexpr (std::convertible_to<T, std::string_view>) {
    append_csv_text(line, value);
    line += ',';
  } else if constexpr (std::is_same_v<T, char>) {
    detail::append_cells(line, std::string_view(&value, 1));
  } else if constexpr (ir::Scalar<T>) {
    yoke::append(line, value, ',');
  } else if constexpr (std::ranges::range<T>) {
    for (const auto& element : value) detail::append_cells(line, element);
  } else {
    std::apply([&](const auto&... member) { (detail::append_cells(line, member), ...); }, ir::members(value));
  }
}

template <class T>
void append_csv_row(const T& record, std::string& line) {
  const std::size_t start = line.size();
  detail::append_cells(line, record);
  if (line.size() > start) line.pop_back();
}

}  // namespace detail

/// A row for each record, with a cell for each number and text in it, below `header` if there is one.
template <class R>
void write_csv(OutputFile& file, const Dataset<R>& records, const std::vector<std::string>& header = {}) {
  std::string names;
  detail::append_csv_row(header, names);
  if (!header.empty()) file.write(names + '\n');
  yoke::write_lines(file, records, detail::append_csv_row<typename Dataset<R>::Value>);
}

/// A NumPy matrix. T is float, double or int.
template <class T>
void write_npy(OutputFile& file, const Dataset<Dense<T>>& rows) {
  const Dataset<Dense<T>> counted = rows.source()->size() == Source::streamed ? rows.cache() : rows;
  write_npy_header<T>(file, counted.size(), counted.columns());
  scan(*rows.runtime(), counted.source(), [&](const Records& run) {
    const std::string_view bytes(reinterpret_cast<const char*>(run.rows.get()), run.count * rows.columns() * sizeof(T));
    return [&file, run, bytes] { file.write(bytes); };
  });
}

}  // namespace yoke
