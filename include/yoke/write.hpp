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
/// Returns the end, which is at most twice the text's size and 3 bytes on.
char* write_csv_text(char* out, std::string_view text);

/// Rows of CSV. Cells are written in place, so that the work on one overlaps with that on the next.
class CsvRows {
 public:
  template <class T>
  void add(const T& record) {
    const std::int64_t start = bytes_.size();
    add_cells(record);
    *(bytes_.size() > start ? bytes_.data() + bytes_.size() - 1 : bytes_.extend(1)) = std::byte{'\n'};
  }

  std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes_.data()), static_cast<std::size_t>(bytes_.size())};
  }

 private:
  template <class T>
  void add_cells(const T& value) {
    if constexpr (std::convertible_to<T, std::string_view>) {
      const std::string_view text = value;
      add_cell(2 * std::ssize(text) + 3, [&](char* out) { return write_csv_text(out, text); });
    } else if constexpr (std::is_same_v<T, char>) {
      add_cells(std::string_view(&value, 1));
    } else if constexpr (ir::Scalar<T>) {
      add_cell(number_room, [&](char* out) { return detail::write_number(out, value); });
    } else if constexpr (std::is_same_v<T, Row<float>> || std::is_same_v<T, Row<double>>) {
      // A few at a time, since room is made for the longest.
      for (std::span rest(value.data(), value.size()); !rest.empty();) {
        const std::span some = rest.first(std::min<std::size_t>(rest.size(), 256));
        add_cell(std::ssize(some) * longest_cell + number_room,
                 [&](char* out) { return write_numbers(out, some) - 1; });
        rest = rest.subspan(some.size());
      }
    } else if constexpr (std::ranges::range<T>) {
      for (const auto& element : value) add_cells(element);
    } else {
      std::apply([&](const auto&... member) { (add_cells(member), ...); }, ir::members(value));
    }
  }

  /// With a comma after it.
  void add_cell(std::int64_t room, const auto& write) {
    if (!bytes_.has_room(room + 1)) bytes_.reserve(room + 1);
    char* const start = reinterpret_cast<char*>(bytes_.data() + bytes_.size());
    char* const end = write(start);
    *end = ',';
    bytes_.extend(end + 1 - start);
  }

  GrowingBytes bytes_;
};

}  // namespace detail

/// A row for each record, with a cell for each number and text in it, below `header` if there is one.
template <class R>
void write_csv(OutputFile& file, const Dataset<R>& records, const std::vector<std::string>& header = {}) {
  detail::CsvRows names;
  if (!header.empty()) names.add(header);
  file.write(names.text());
  records.for_each_run([&](const auto& for_records) {
    const auto rows = std::make_shared<detail::CsvRows>();
    for_records([&](const auto& record) { rows->add(record); });
    return [&file, rows] { file.write(rows->text()); };
  });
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
